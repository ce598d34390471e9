import { join, relative } from 'node:path';
import type { HookEvent } from '../agents/hook-event.ts';
import type { LocationScope } from '../domain/location-scope.ts';
import { findRepository, readCurrentBranch, resolveRealPath } from '../projects/repository.ts';
import type { RecallIndex } from './recall-index.ts';

interface SessionLocation {
  cwd: string;
  /** The root of the checkout, or the session's first directory outside a repository. */
  root: string;
  branch: string | null;
}

/** `index` without the learnings that are limited to another branch or package than that of `event`. */
export function restrictToLocation(index: RecallIndex, event: HookEvent, firstCwd: string): RecallIndex {
  if (!index.notes.some(({ scope }) => scope)) return index;
  const location = readSessionLocation(event.cwd, firstCwd);
  const isApplicable = (scope: LocationScope): boolean =>
    location !== null &&
    (!scope.branch || scope.branch === location.branch) &&
    (!scope.package || concernsPackage(event, location, scope.package));
  return { ...index, notes: index.notes.filter(({ scope }) => !scope || isApplicable(scope)) };
}

/** Null if access to `.git` is denied. */
function readSessionLocation(eventCwd: string, firstCwd: string): SessionLocation | null {
  const [cwd = eventCwd, start = firstCwd] = [eventCwd, firstCwd].map((path) => resolveRealPath(path) ?? path);
  try {
    const repository = findRepository(cwd) ?? findRepository(start);
    return { cwd, root: repository?.checkout ?? start, branch: repository && readCurrentBranch(repository) };
  } catch {
    return null;
  }
}

// A session above the package may enter it with any call, so it gets the learning, whose text names the package.
function concernsPackage(event: HookEvent, { cwd, root }: SessionLocation, packageDirectory: string): boolean {
  const packagePath = join(root, packageDirectory);
  if (`${cwd}/`.startsWith(`${packagePath}/`)) return true;
  if (!('call' in event)) return packagePath.startsWith(`${cwd}/`);
  const names = [packageDirectory, relative(cwd, packagePath)].map((name) => RegExp.escape(name));
  return new RegExp(`(?<![\\w-])(?:${names.join('|')})(?![\\w-])`).test(event.call.input);
}
