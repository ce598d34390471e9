import { closeSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { getPackagePath } from './package-root.ts';
import { ignoreEnoent } from './read.ts';
import { createDirectory, PRIVATE_FILE_MODE } from './write.ts';

// Kernel file locks are released when their process exits, and do not expire during system sleep.
interface NativeLocks {
  tryLock(descriptor: number, options?: { shared: boolean }): boolean;
  waitForLockSync(descriptor: number): void;
}

export interface Lock {
  /** A child process that inherits this descriptor holds the lock too. */
  descriptor: number;
  release(): void;
}

const RETRY_INTERVAL_MS = 25;

/** Runs `callback` under an exclusive lock on `path`, blocking until it is acquired. The lock is not reentrant. */
export function withLock<T>(path: string, callback: () => T): T {
  const descriptor = openLockFile(path);
  try {
    loadNativeLocks().waitForLockSync(descriptor);
    return callback();
  } finally {
    closeSync(descriptor);
  }
}

/** Acquires an exclusive lock on `path`. Returns null if it is not acquired within `timeoutMs`. */
export async function acquireLock(path: string, timeoutMs: number): Promise<Lock | null> {
  const descriptor = openLockFile(path);
  for (let elapsedMs = 0; !loadNativeLocks().tryLock(descriptor); elapsedMs += RETRY_INTERVAL_MS) {
    if (elapsedMs >= timeoutMs) {
      closeSync(descriptor);
      return null;
    }
    await setTimeout(RETRY_INTERVAL_MS);
  }
  return { descriptor, release: () => closeSync(descriptor) };
}

export function isLocked(path: string): boolean {
  const descriptor = ignoreEnoent(() => openSync(path, 'r'));
  if (descriptor === null) return false;
  try {
    return !loadNativeLocks().tryLock(descriptor, { shared: true });
  } finally {
    closeSync(descriptor);
  }
}

function openLockFile(path: string): number {
  createDirectory(dirname(path));
  return openSync(path, 'a+', PRIVATE_FILE_MODE);
}

// A native addon cannot be bundled, and is loaded lazily because many commands take no lock.
function loadNativeLocks(): NativeLocks {
  // Most hooks take no lock, and need not load node:module.
  const { createRequire } = process.getBuiltinModule('node:module');
  return createRequire(getPackagePath('package.json'))('fs-native-extensions') as NativeLocks;
}
