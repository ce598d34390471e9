import { statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import type { EnvironmentVariables } from '../../base/environment.ts';
import { readText } from '../../base/read.ts';
import { listAncestors, resolveRealPath } from '../../projects/repository.ts';
import { createGitReader } from '../../projects/git.ts';

const MAX_COMMITS = 2000;
const MAX_MANIFEST_BYTES = 1_000_000;

/** Queries on a checkout's git index and history. */
export interface TrackedFiles {
  /** Lists the files and directories whose path equals or ends in `path`. */
  findBySuffix(path: string): string[];
  wasDeleted(path: string): boolean;
  isIgnored(path: string): Promise<boolean>;
}

/** Whether `path` resolves outside `root` through a symlink, or is in a nested repository. */
export function isOutsideCheckout(root: string, path: string): boolean {
  const ancestors = listAncestors(join(root, path)).filter((directory) => directory.startsWith(root + sep));
  const realPath = ancestors.map(resolveRealPath).find(Boolean) ?? root;
  return (
    !(realPath + sep).startsWith(root + sep) || ancestors.some((directory) => resolveRealPath(join(directory, '.git')))
  );
}

export function readManifest(root: string, path: string): string | null {
  const realPath = resolveRealPath(join(root, path));
  const stats = realPath?.startsWith(root + sep) ? statSync(realPath) : null;
  return realPath && stats?.isFile() && stats.size <= MAX_MANIFEST_BYTES ? readText(realPath) : null;
}

/** Returns null outside a repository. */
export async function readTrackedFiles(root: string, env: EnvironmentVariables): Promise<TrackedFiles | null> {
  const runGit = createGitReader(root, env);
  const listResult = await runGit(['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  if (listResult.failed) return null;
  const logArgs = [`-${MAX_COMMITS}`, '--diff-filter=D', '--no-renames', '--relative', '--name-only', '--format='];
  const deletedPaths = parsePathsWithAncestors((await runGit(['log', '-z', ...logArgs])).stdout);
  const pathsByBasename = Map.groupBy(parsePathsWithAncestors(listResult.stdout), (path) => basename(path));
  return {
    findBySuffix: (path) =>
      (pathsByBasename.get(basename(path)) ?? []).filter((trackedPath) => `/${trackedPath}`.endsWith(`/${path}`)),
    wasDeleted: (path) => deletedPaths.has(path),
    isIgnored: async (path) => (await runGit(['check-ignore', '--', path, `${path}/`])).exitCode !== 1,
  };
}

function parsePathsWithAncestors(listing: string): Set<string> {
  return new Set(listing.split('\0').flatMap((path) => (path ? listAncestors(path) : [])));
}
