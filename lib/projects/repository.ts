// A transcript can name any path, and an inaccessible one is treated as no repository.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { getErrnoCode, tryOrNull } from '../base/errors.ts';

export interface Repository {
  /** The root of the checkout that contains the queried directory. */
  checkout: string;
  /** The root of the main checkout, which differs from `checkout` in a linked worktree. */
  main: string;
  /** The `.git` directory that all its worktrees share. */
  gitDirectory: string;
  remoteUrl: string | null;
}

/**
 * The repository that contains `directory`, which need not exist. It reads `.git` without running git. Throws if access
 * to `.git` is denied, which must not be treated as a missing repository or remote.
 */
export function findRepository(directory: string): Repository | null {
  // A home that is under version control for its dotfiles does not make all work below it one project.
  const userHome = resolveRealPath(homedir());
  for (const checkout of listAncestors(directory)) {
    const checkoutGitDirectory = checkout === userHome && checkout !== directory ? null : findGitDirectory(checkout);
    if (checkoutGitDirectory === null) continue;
    const commonDirPointer = readGitFile(join(checkoutGitDirectory, 'commondir'))?.trim();
    const commonDirectory = commonDirPointer ? resolve(checkoutGitDirectory, commonDirPointer) : checkoutGitDirectory;
    const main = commonDirPointer ? getMainCheckoutPath(resolveRealPath(commonDirectory) ?? commonDirectory) : checkout;
    return {
      checkout,
      main,
      gitDirectory: commonDirectory,
      remoteUrl: parseRemoteUrl(readGitFile(join(commonDirectory, 'config')) ?? ''),
    };
  }
  return null;
}

/** `directory` and each directory above it, nearest first. */
export function listAncestors(directory: string): string[] {
  const paths = [directory];
  for (let parent = dirname(directory); parent !== paths.at(-1); parent = dirname(parent)) paths.push(parent);
  return paths;
}

/** The inode and creation time of `path`, which a rename preserves. Undefined if the file system records none. */
export function getInodeId(path: string): string | undefined {
  const stats = tryOrNull(() => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return stats?.birthtimeNs ? `${stats.ino}-${stats.birthtimeNs}` : undefined;
}

/** The root commit, if it was made in this repository and the reflog still holds it. */
export function readRootCommit({ gitDirectory }: Repository): string | undefined {
  return /^0+ (\w+) .*\tcommit \(initial\)/.exec(readGitFile(join(gitDirectory, 'logs', 'HEAD')) ?? '')?.[1];
}

/** The branch that is checked out, or null if the head is detached. */
export function readCurrentBranch({ checkout }: Repository): string | null {
  const gitDirectory = findGitDirectory(checkout);
  const head = gitDirectory && readGitFile(join(gitDirectory, 'HEAD'));
  return /^ref: refs\/heads\/(\S+)/.exec(head ?? '')?.[1] ?? null;
}

/** The path of `directory` without symlinks, or null if it cannot be resolved. */
export function resolveRealPath(directory: string): string | null {
  return tryOrNull(() => realpathSync.native(directory));
}

// In a worktree or a submodule, `.git` is a file that points to the real directory.
function findGitDirectory(checkout: string): string | null {
  const path = join(checkout, '.git');
  const entry = accessPath(path, () => statSync(path, { throwIfNoEntry: false }));
  if (entry?.isDirectory()) return path;
  const pointer = entry?.isFile() ? /^gitdir: *(.+)/.exec(readGitFile(path) ?? '')?.[1] : undefined;
  return pointer ? resolve(checkout, pointer.trim()) : null;
}

function getMainCheckoutPath(commonDirectory: string): string {
  return basename(commonDirectory).startsWith('.') ? dirname(commonDirectory) : commonDirectory;
}

function parseRemoteUrl(config: string): string | null {
  const remotes = config.split(/^[ \t]*\[/m).flatMap((section) => {
    const name = /^remote\s+"([^"]+)"\]/i.exec(section)?.[1];
    const url = /(?:^|\])[ \t]*url[ \t]*=[ \t]*"?([^"\r\n;#]+)/im.exec(section)?.[1];
    return name && url ? [{ name, url: url.trim() }] : [];
  });
  return (remotes.find((remote) => remote.name === 'origin') ?? remotes[0])?.url ?? null;
}

function readGitFile(path: string): string | null {
  return accessPath(path, () => readFileSync(path, 'utf8'));
}

/** Rethrows a denied access, except below another user's directory, such as the `/root` of a container's transcript. */
function accessPath<T>(path: string, operation: () => T): T | null {
  try {
    return operation();
  } catch (error) {
    const code = getErrnoCode(error);
    if (code === 'EPERM' || (code === 'EACCES' && getOwnerId(path) === process.getuid?.())) throw error;
    return null;
  }
}

function getOwnerId(path: string): number | undefined {
  return listAncestors(path)
    .values()
    .map((ancestor) => tryOrNull(() => statSync(ancestor).uid))
    .find((ownerId) => ownerId !== null);
}
