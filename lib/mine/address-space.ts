import { DreamError } from '../base/errors.ts';
import { readText } from '../base/read.ts';

// V8 aborts the whole process when it cannot reserve memory, so `ulimit -v` has to be checked in advance.
// Node 26 reserves about 1.1 GB at start. Only Linux enforces the limit.

const MEGABYTE = 1024 * 1024;
const MIN_HEAP_BYTES = 32 * MEGABYTE;
const MAX_HEAP_BYTES = 400 * MEGABYTE;
// A worker reserves 340 MB, and glibc another 64 MB for each thread that allocates.
const WORKER_BYTES = 1536 * MEGABYTE;

/** Whether the address space limit leaves room for a worker thread. */
export function canReserveWorker(): boolean {
  return getFreeAddressSpace() >= WORKER_BYTES;
}

/** Throws unless the address space limit leaves room to mine `transcriptBytes` on one thread. */
export function assertAddressSpace(transcriptBytes: number): void {
  const requiredBytes = Math.min(MIN_HEAP_BYTES + 2 * transcriptBytes, MAX_HEAP_BYTES);
  const freeBytes = getFreeAddressSpace();
  if (freeBytes >= requiredBytes) return;
  const [required, free] = [requiredBytes, freeBytes].map((bytes) => Math.round(bytes / MEGABYTE));
  throw new DreamError(
    'address_space_limit',
    `Mining needs ${required} MB of free address space, but the limit (ulimit -v) leaves ${free} MB.`,
    'Raise the limit to at least 2 GB (`ulimit -v 2097152`), or remove it. Nothing was lost.',
  );
}

function getFreeAddressSpace(): number {
  const limitBytes = /^Max address space +(\d+)/m.exec(readText('/proc/self/limits') ?? '')?.[1];
  if (limitBytes === undefined) return Number.POSITIVE_INFINITY;
  const usedKilobytes = /^VmSize:\s+(\d+)/m.exec(readText('/proc/self/status') ?? '')?.[1];
  return Number(limitBytes) - Number(usedKilobytes) * 1024;
}
