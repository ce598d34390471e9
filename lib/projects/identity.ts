import { existsSync, readFileSync } from 'node:fs';
import { splitWords } from '../text/words.ts';
import { basename, join, resolve } from 'node:path';
import { toErrorDetails } from '../base/errors.ts';
import { createHashId } from '../base/hash.ts';
import type { HomePaths } from '../base/paths.ts';
import { ignoreEnoent } from '../base/read.ts';
import { listAncestors, findRepository, getInodeId, readRootCommit, resolveRealPath } from './repository.ts';

export interface KnownDirectory {
  project: string;
  /** The project name derived from its remote URL, if it had one. */
  remote: string | null;
  /** Whether it was the root of a checkout, so that its subdirectories belong to its project. */
  checkout: boolean;
  /** The inode id of its `.git`, or of the directory itself. Null if it never existed here; absent until it is read. */
  inode?: string | null;
  root_commit?: string;
  /** The names of all remotes that it has had, with and without their owners. */
  aliases?: string[];
}

/** The content of `state/projects.json`: resolved projects, by directory. */
export type KnownDirectories = Record<string, KnownDirectory>;

export interface ProjectIdentity {
  project: string;
  /** The entries to store, so that the project still resolves after the directory is deleted. */
  directories: KnownDirectories;
  /** The error, if access to `.git` was denied. `isGuess` is then true unless the directory is known. */
  denial?: { message: string; isGuess: boolean };
}

// Worktrees are often deleted before mining. Common paths name the repository: `shop/.worktrees/x`, `shop-worktrees/x`.
export const WORKTREE_SEGMENTS = /(?:\/\.(?:claude\/)?|(?<=[^/])[-._])worktrees\/[^/]*/;
const WORKTREE_SUFFIX = new RegExp(`${WORKTREE_SEGMENTS.source}.*`);
const MAX_NAME_CHARS = 80;
const MAX_MISSING_PATH_CHARS = 1024;

export function getProjectsPath(home: HomePaths): string {
  return join(home.state, 'projects.json');
}

export function getBranchStatesPath(home: HomePaths): string {
  return join(home.state, 'branches.json');
}

/** The project of `cwd`. `storedDirectories` is the parsed, unvalidated content of `getProjectsPath`. */
export function resolveProject(cwd: string, storedDirectories: unknown): string {
  return identifyProject(cwd, parseKnownDirectories(storedDirectories)).project;
}

/** The content of `getProjectsPath`. A corrupt file counts as empty, and is rebuilt from the file system. */
export function readKnownDirectories(home: HomePaths): KnownDirectories {
  try {
    return parseKnownDirectories(
      ignoreEnoent(() => JSON.parse(new TextDecoder().decode(readFileSync(getProjectsPath(home))))),
    );
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}

/** The well-formed entries of a parsed `getProjectsPath`. Hooks call this, so it does without zod. */
function parseKnownDirectories(parsed: unknown): KnownDirectories {
  const known: KnownDirectories = {};
  for (const [directory, entry] of Object.entries((parsed ?? {}) as Record<string, Partial<KnownDirectory> | null>)) {
    if (typeof entry?.project !== 'string' || !/^[^_/][^/]*$/.test(entry.project)) continue;
    const { project, remote, checkout, aliases, ...ids } = entry;
    known[directory] = { project, remote: remote ?? null, checkout: checkout === true, ...ids };
    if (Array.isArray(aliases)) known[directory].aliases = aliases.map(String);
  }
  return known;
}

/** `recordedRemote` is the remote URL in a transcript. It is used only if `cwd` does not exist. */
export function identifyProject(
  cwd: string,
  known: KnownDirectories,
  recordedRemote: string | null = null,
): ProjectIdentity {
  const realPath = resolveRealPath(cwd);
  const directory = realPath ?? normalizeMissingPath(cwd).replace(WORKTREE_SUFFIX, '');
  try {
    return realPath === null
      ? identifyMissingDirectory(directory, known, recordedRemote)
      : identifyDirectory(realPath, known, null);
  } catch (error) {
    const entry =
      known[directory] ??
      listAncestors(directory)
        .map((path) => known[path])
        .find((ancestorEntry) => ancestorEntry?.checkout);
    const denial = { message: toErrorDetails(error).message, isGuess: entry === undefined };
    return { project: entry?.project ?? chooseUniqueName(directory, known), directories: {}, denial };
  }
}

/** An absolute path of bounded length for a `cwd` that does not exist. */
export function normalizeMissingPath(cwd: string): string {
  return resolve('/', cwd.slice(0, MAX_MISSING_PATH_CHARS).toWellFormed().replaceAll('\\', '/'));
}

function identifyMissingDirectory(
  directory: string,
  known: KnownDirectories,
  recordedRemote: string | null,
): ProjectIdentity {
  const enclosingEntry = findEnclosingEntry(directory, known);
  if (enclosingEntry) return { project: enclosingEntry.project, directories: {} };
  const owner = recordedRemote === null ? findWorktreeOwner(directory, known) : undefined;
  return owner ? { project: owner, directories: {} } : identifyDirectory(directory || '/', known, recordedRemote);
}

function identifyDirectory(directory: string, known: KnownDirectories, recordedRemote: string | null): ProjectIdentity {
  const repository = findRepository(directory);
  const rootPath = repository?.main ?? directory;
  const remoteUrl = repository ? repository.remoteUrl : recordedRemote;
  const remote = parseRemoteName(remoteUrl);
  const inode = getInodeId(repository?.gitDirectory ?? rootPath) ?? null;
  const isUnchanged = inode !== null && known[rootPath]?.inode === inode;
  const rootCommit =
    (isUnchanged ? known[rootPath]?.root_commit : undefined) ??
    (repository && !remote ? readRootCommit(repository) : undefined);
  const previous = isUnchanged
    ? known[rootPath]
    : findPreviousEntry(known, rootPath, { remote, inode, root_commit: rootCommit });
  const project =
    previous?.project ?? findProjectByRemote(known, remote) ?? remote ?? chooseUniqueName(rootPath, known);

  const commonFields = { project, remote: remote ?? previous?.remote ?? null, checkout: repository !== null };
  const repositoryName = slugifyName(
    remoteUrl
      ?.replace(/(?:\/?\.git)?\/*$/, '')
      .split(/[/:]/)
      .at(-1) ?? '',
  );
  const names = [...(previous?.aliases ?? []), previous?.remote ?? '', remote ?? '', repositoryName].filter(Boolean);
  const entry: KnownDirectory = { ...commonFields, inode };
  const knownRootCommit = rootCommit ?? previous?.root_commit;
  if (knownRootCommit) entry.root_commit = knownRootCommit;
  if (names.length > 0) entry.aliases = [...new Set(names)];
  const isOutside = repository && !repository.checkout.startsWith(`${rootPath}/`);
  return {
    project,
    directories: { ...(isOutside && { [repository.checkout]: { ...commonFields, inode: null } }), [rootPath]: entry },
  };
}

/** The entry of the same directory: renamed, restored at its path, or moved to another file system. */
function findPreviousEntry(
  known: KnownDirectories,
  rootPath: string,
  current: { remote: string | null; inode: string | null; root_commit: string | undefined },
): KnownDirectory | undefined {
  const entries = Object.entries(known);
  const renamed = current.inode === null ? undefined : entries.findLast(([, { inode }]) => inode === current.inode);
  if (renamed) return renamed[1];
  const entryAtPath = known[rootPath];
  const hasConflict = (key: 'remote' | 'root_commit'): boolean =>
    Boolean(entryAtPath?.[key] && current[key] && entryAtPath[key] !== current[key]);
  if (entryAtPath && !hasConflict('remote') && !hasConflict('root_commit')) return entryAtPath;
  if (current.root_commit === undefined) return undefined;
  return entries.find(([path, entry]) => entry.root_commit === current.root_commit && !existsSync(path))?.[1];
}

/** The only known project whose directory name is in a path such as `worktrees/shop/x` or `worktrees/x/shop`. */
function findWorktreeOwner(directory: string, known: KnownDirectories): string | undefined {
  const names = directory.split('/worktrees/')[1]?.split('/').slice(0, 2);
  if (!names) return undefined;
  const owners = Object.entries(known).filter(([path, { checkout }]) => checkout && names.includes(basename(path)));
  return new Set(owners.map(([, { project }]) => project)).size === 1 ? owners[0]?.[1].project : undefined;
}

function findEnclosingEntry(directory: string, known: KnownDirectories): KnownDirectory | undefined {
  const missingPaths = listAncestors(directory).filter((path) => !existsSync(path));
  return known[directory] ?? missingPaths.map((path) => known[path]).find((entry) => entry?.checkout);
}

function findProjectByRemote(known: KnownDirectories, remote: string | null): string | undefined {
  return remote === null ? undefined : Object.values(known).find((entry) => entry.remote === remote)?.project;
}

// A missing directory of the same name without an `inode` field cannot be compared, and is assumed to have moved to
// `rootPath`.
function chooseUniqueName(rootPath: string, known: KnownDirectories): string {
  const suffix = createHashId(rootPath).slice(0, 6);
  const name = slugifyName(basename(rootPath).replace(/\.git$/, '')) || `folder-${suffix}`;
  const isTaken = Object.entries(known).some(
    ([path, { project, inode }]) =>
      project === name && (inode !== undefined || existsSync(path) || !existsSync(rootPath)),
  );
  return isTaken ? `${name}-${suffix}` : name;
}

/** The project name derived from the remote `url`. */
export function parseRemoteName(url: string | null): string | null {
  if (url === null) return null;
  const address = /^[\w+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/(.+)|^(?:[^/]*@)?([^/:]+):(?!\/\/)(.+)/.exec(url);
  const path = (address?.[2] ?? address?.[4] ?? url).replace(/(?:\/?\.git)?\/*$/, '');
  if (!address) return slugifyName(path.split('/').slice(-2).join('/')) || null;
  // `github.com-work` is the usual SSH alias for a second account.
  const host = (address[1] ?? address[3] ?? '').replace(/^(?:ssh\.|www\.)?github\.com(?:-.*)?$/i, '');
  return slugifyName(`${host}/${path}`) || null;
}

/** Converts `text` to a project name: a lowercase slug of at most `MAX_NAME_CHARS` characters. */
export function slugifyName(text: string): string {
  const name = splitWords(text.normalize('NFC').toLowerCase()).join('-');
  return name.length <= MAX_NAME_CHARS
    ? name
    : `${name.slice(0, MAX_NAME_CHARS - 13).toWellFormed()}-${createHashId(name)}`;
}
