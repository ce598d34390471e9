import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DreamError } from '../base/errors.ts';
import { FileCache } from '../base/file-cache.ts';
import { writeJson } from '../base/json.ts';
import { withLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import {
  type ProjectIdentity,
  identifyProject,
  type KnownDirectories,
  getProjectsPath,
  readKnownDirectories,
} from './identity.ts';

// Every hook reads the file, and with one worktree per task it would grow without bound.
const MAX_MISSING_DIRECTORIES = 1000;

export const REPOSITORY_ACCESS_FIX =
  'Give your user read access to it. On macOS, allow Node under System Settings, Privacy & Security, Full Disk Access.';

export interface ProjectRegistry {
  readonly known: KnownDirectories;
  /** Like `resolve`, but returns an access error instead of throwing it. */
  getIdentity(cwd: string, recordedRemote?: string | null): ProjectIdentity;
  /** `recordedRemote` is the remote that a transcript names, if it names one. */
  resolve(cwd: string, recordedRemote?: string | null): string;
  /** The directories in which `project` was seen, including deleted ones. */
  listDirectories(project: string): string[];
  /** Writes the entries resolved since the last call to `getProjectsPath`. */
  save(): void;
}

export function openProjectRegistry(home: HomePaths): ProjectRegistry {
  const known = readKnownDirectories(home);
  let unsavedEntries: KnownDirectories = {};
  const identities = new Map<string, ProjectIdentity>();
  const getIdentity: ProjectRegistry['getIdentity'] = (cwd, recordedRemote) =>
    identities.getOrInsertComputed(cwd, () => {
      const identity = identifyProject(cwd, known, recordedRemote);
      for (const [directory, entry] of Object.entries(identity.directories)) {
        // Every hook gets here, and `isDeepStrictEqual` is slow to load.
        if (JSON.stringify(known[directory]) !== JSON.stringify(entry))
          known[directory] = unsavedEntries[directory] = entry;
      }
      return identity;
    });
  return {
    known,
    getIdentity,
    resolve(cwd, recordedRemote) {
      const { project, denial: accessError } = getIdentity(cwd, recordedRemote);
      if (!accessError?.isGuess) return project;
      const message = `Cannot identify the project of ${cwd}: ${accessError.message}`;
      throw new DreamError('permission_denied', message, REPOSITORY_ACCESS_FIX);
    },
    listDirectories: (project) => Object.keys(known).filter((directory) => known[directory]?.project === project),
    save() {
      saveKnownDirectories(home, unsavedEntries);
      unsavedEntries = {};
    },
  };
}

const registryCache = new FileCache<ProjectRegistry>();

/** The saved directories of `project`, for a caller that looks up many projects. */
export function readProjectDirectories(home: HomePaths, project: string): string[] {
  return registryCache.getOrLoad(getProjectsPath(home), () => openProjectRegistry(home)).listDirectories(project);
}

/** Adds or replaces `entries` in `getProjectsPath`. */
export function saveKnownDirectories(home: HomePaths, entries: KnownDirectories): void {
  if (Object.keys(entries).length === 0) return;
  withLock(join(home.state, 'projects.lock'), () =>
    writeJson(getProjectsPath(home), pruneMissingDirectories({ ...readKnownDirectories(home), ...entries })),
  );
}

/** Resolves the project of `cwd`. A repository is saved, so that the store can tell it from a namesake. */
export function registerProject(home: HomePaths, cwd: string): string {
  const projects = openProjectRegistry(home);
  const project = projects.resolve(cwd);
  if (Object.values(projects.getIdentity(cwd).directories).some(({ checkout }) => checkout)) projects.save();
  return project;
}

// The former path of a renamed directory stays, because `exclude_projects` may name it.
function pruneMissingDirectories(known: KnownDirectories): KnownDirectories {
  const { existing = [], missing = [] } = Object.groupBy(Object.entries(known), ([directory]) =>
    existsSync(directory) ? 'existing' : 'missing',
  );
  const existingInodes = new Set(existing.map(([, { inode }]) => inode));
  const removable = missing.filter(([, { inode }]) => !inode || !existingInodes.has(inode));
  const prunedPaths = new Set(removable.slice(0, -MAX_MISSING_DIRECTORIES).map(([directory]) => directory));
  return Object.fromEntries(Object.entries(known).filter(([directory]) => !prunedPaths.has(directory)));
}
