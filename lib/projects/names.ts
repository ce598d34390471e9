import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { type Environment, resolveUserPath } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { parseRemoteName, readKnownDirectories, slugifyName } from './identity.ts';
import { registerProject } from './registry.ts';

type NameEnvironment = Pick<Environment, 'home' | 'userHome'>;

const PATH_PREFIX = /^(?:~|\.\.?)(?:\/|$)|^\//;
const OWNER_AND_REPOSITORY = /^[^\s/]+(?:\/+[^\s/]+)+$/;

/** `_global`, and the projects of the directories that were seen on this machine. */
export function listKnownProjects(home: HomePaths): string[] {
  const projects = new Set(Object.values(readKnownDirectories(home)).map(({ project }) => project));
  return [GLOBAL_PROJECT, ...[...projects].sort()];
}

/** Each name by which a known project can be given: its own, its directories' and its remotes'. */
export function listProjectAliases(home: HomePaths): { alias: string; project: string }[] {
  const directoryAliases = Object.entries(readKnownDirectories(home)).flatMap(
    ([directory, { project, aliases = [] }]) =>
      [project, slugifyName(basename(directory)), ...aliases].map((alias) => ({ alias, project })),
  );
  return [{ alias: GLOBAL_PROJECT, project: GLOBAL_PROJECT }, ...directoryAliases];
}

/** Like `findProjectName`, but throws instead of returning null. */
export function resolveProjectName(environment: NameEnvironment, input: string): string {
  const project = findProjectName(environment, input);
  if (project === null) throw createUnknownProjectError(environment.home, input, 'none');
  return project;
}

/**
 * Resolves a known project's alias in any case, a directory's path, or any `owner/repo` or remote URL to the name that
 * hooks compute. Returns null for other `input`, and throws if it matches several projects.
 */
export function findProjectName({ home, userHome }: NameEnvironment, input: string): string | null {
  const name = input.trim();
  const knownProjects = listKnownProjects(home);
  if (knownProjects.includes(name.toLowerCase())) return name.toLowerCase();
  const isPath = PATH_PREFIX.test(name);
  const path = resolveUserPath(name, userHome);
  if ((isPath || name.includes('/')) && existsSync(path)) return registerProject(home, path);
  if (isPath) return readKnownDirectories(home)[path]?.project ?? null;

  const remoteName = OWNER_AND_REPOSITORY.test(name) ? toRemoteName(name) : null;
  const slug = remoteName ?? slugifyName(name);
  if (knownProjects.includes(slug)) return slug;
  const matches = new Set(listProjectAliases(home).flatMap(({ alias, project }) => (alias === slug ? project : [])));
  if (matches.size > 1) throw createUnknownProjectError(home, input, [...matches].join(' and '));
  return [...matches][0] ?? remoteName;
}

/** `input` in lowercase if a project that is not mined yet could have that name, else null. */
export function toUnknownProject(input: string): string | null {
  const slug = slugifyName(input);
  return slug !== '' && slug === input.trim().toLowerCase() ? slug : null;
}

export function createUnknownProjectError(home: HomePaths, input: string, matches: string): DreamError {
  return new DreamError(
    'usage',
    `Expected project to name one project or an existing directory, got ${JSON.stringify(input.trim())}, which matches ${matches}.`,
    `Use a directory's path, owner/repo, or one of: ${listKnownProjects(home).join(', ')}. ${GLOBAL_PROJECT} applies to every project.`,
  );
}

/** `name` is a URL, `host/owner/repo`, or `owner/repo` on GitHub. */
function toRemoteName(name: string): string | null {
  if (name.includes(':')) return parseRemoteName(name);
  return parseRemoteName(`https://${name.split('/').length > 2 ? '' : 'github.com/'}${name}`);
}
