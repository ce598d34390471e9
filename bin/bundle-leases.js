// A process starts worker threads from its bundle, so the bundle must stay available until the process exits.
import { existsSync, lstatSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

// Covers the processes that hold no lease: hooks, and those that cannot write to the bundle.
const MIN_AGE_MS = 6 * 3_600_000;

/** Keeps `deleteUnusedBundles` from deleting `bundleDirectory` while this process runs. */
export function acquireLease(bundleDirectory) {
  const path = join(bundleDirectory, 'leases', String(process.pid));
  try {
    writeFileSync(path, '');
    process.on('exit', () => rmSync(path, { force: true }));
  } catch {
    // A read-only installation or a full disk must not stop the command.
  }
}

/** Deletes the entries of `parentDirectory` that are older than `MIN_AGE_MS` and that no live process has leased. */
export function deleteUnusedBundles(parentDirectory) {
  for (const name of readdirSync(parentDirectory)) {
    const path = join(parentDirectory, name);
    const leaseDirectory = join(path, 'leases');
    const isOld = Date.now() - lstatSync(path, { throwIfNoEntry: false })?.mtimeMs > MIN_AGE_MS;
    const isLeased = existsSync(leaseDirectory) && readdirSync(leaseDirectory).map(Number).some(isProcessAlive);
    if (isOld && !isLeased) rmSync(path, { recursive: true, force: true });
  }
}

function isProcessAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}
