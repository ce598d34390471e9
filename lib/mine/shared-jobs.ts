import { sumValues } from '../base/collections.ts';
import type { MiningJob } from './mine-file.ts';

// The results of the jobs that the worker is ahead by wait in memory.
const MAX_UNCONSUMED_JOBS = 200;

/** Each thread has a copy of `jobs`, and claims one by atomically incrementing `nextIndex`. */
export interface SharedJobs {
  jobs: readonly MiningJob[];
  nextIndex: Int32Array;
  /** The number of jobs whose results the main thread has consumed. */
  consumedCount: Int32Array;
}

export function shareJobs(jobs: readonly MiningJob[]): SharedJobs {
  const createCounter = (): Int32Array => new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  return { jobs, nextIndex: createCounter(), consumedCount: createCounter() };
}

export function markJobConsumed({ consumedCount }: SharedJobs): void {
  Atomics.add(consumedCount, 0, 1);
  Atomics.notify(consumedCount, 0);
}

/** Blocks the calling thread while it is `MAX_UNCONSUMED_JOBS` ahead of the main thread. */
export function waitForConsumer({ nextIndex, consumedCount }: SharedJobs): void {
  for (;;) {
    const count = Atomics.load(consumedCount, 0);
    if (Atomics.load(nextIndex, 0) - count < MAX_UNCONSUMED_JOBS) return;
    Atomics.wait(consumedCount, 0, count);
  }
}

export function claimJob({ jobs, nextIndex }: SharedJobs): { index: number; job: MiningJob } | null {
  const index = Atomics.add(nextIndex, 0, 1);
  const job = jobs[index];
  return job ? { index, job } : null;
}

/** Estimates the number of bytes that `jobs` will read. */
export function countJobBytes(jobs: readonly MiningJob[]): number {
  return sumValues(jobs.map(({ file, from }) => Math.abs(file.size - (from?.offset ?? 0))));
}
