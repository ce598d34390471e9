import {
  chmodSync,
  closeSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { ignoreEnoent } from './read.ts';

export const PRIVATE_FILE_MODE = 0o600;
/** The suffix of the temporary file of `writeFileAtomic`, which remains if the process is killed. */
export const TEMP_SUFFIX = '.draft';

export function createDirectory(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/**
 * Replaces `path` atomically, following a symlink and preserving the mode; a new file gets `newMode`. The
 * write-file-atomic package ignores short writes, so on a full disk it would install a truncated file.
 */
export function writeFileAtomic(path: string, content: string | Uint8Array, newMode: number = PRIVATE_FILE_MODE): void {
  createDirectory(dirname(path));
  const targetPath = ignoreEnoent(() => realpathSync(path)) ?? path;
  const oldMode = statSync(targetPath, { throwIfNoEntry: false })?.mode;
  const tempPath = `${targetPath}.${process.pid}${TEMP_SUFFIX}`;
  try {
    writeFileSync(tempPath, content, { mode: oldMode ?? newMode, flush: true });
    // The umask may have cleared mode bits.
    if (oldMode !== undefined) chmodSync(tempPath, oldMode);
    renameSync(tempPath, targetPath);
  } finally {
    rmSync(tempPath, { force: true });
  }
}

/** Appends all of `content` durably, or leaves `path` unchanged. Writers of one file must share a lock. */
export function appendFileDurable(path: string, content: string | Uint8Array): void {
  createDirectory(dirname(path));
  const descriptor = openSync(path, 'a', PRIVATE_FILE_MODE);
  const { size } = fstatSync(descriptor);
  try {
    writeFileSync(descriptor, content);
    fsyncSync(descriptor);
  } catch (error) {
    ftruncateSync(descriptor, size);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}
