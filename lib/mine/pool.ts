import { setImmediate, setTimeout } from 'node:timers/promises';
import { limitOldGenerationGrowth } from '../base/heap.ts';
import { assertAddressSpace } from './address-space.ts';
import { acquireWorker } from './worker-thread.ts';
import { type MiningJob, mineFile, type ResultChunk } from './mine-file.ts';
import { countJobBytes, claimJob, markJobConsumed, type SharedJobs, shareJobs } from './shared-jobs.ts';

// The main thread finishes a smaller input before a worker has warmed up.
const MIN_SHARED_BYTES = 64 * 1024 * 1024;
const MIN_SHARED_FILE_COUNT = 2000;
// A smaller input stays under 300 MB without more frequent garbage collection, which costs time.
const LARGE_INPUT_BYTES = 1024 * 1024 * 1024;
const LARGE_INPUT_FILE_COUNT = 3000;

/** Yields the chunks of each job in the order of `jobs`, so that the result is independent of thread scheduling. */
export async function* mineFiles(jobs: readonly MiningJob[]): AsyncGenerator<[MiningJob, ResultChunk]> {
  const shared = shareJobs(jobs);
  const pendingChunks = jobs.map((): ResultChunk[] => []);
  const byteCount = countJobBytes(jobs);
  assertAddressSpace(byteCount);
  const isShared = (byteCount >= MIN_SHARED_BYTES && jobs.length > 1) || jobs.length >= MIN_SHARED_FILE_COUNT;
  const miningWorker = isShared ? acquireWorker() : null;
  miningWorker?.worker.on('message', ([index, chunk]: [number, ResultChunk]) => pendingChunks[index]?.push(chunk));
  miningWorker?.worker.postMessage(shared);
  if (byteCount >= LARGE_INPUT_BYTES || jobs.length >= LARGE_INPUT_FILE_COUNT) limitOldGenerationGrowth();
  try {
    for (const [index, job] of jobs.entries()) {
      for (let isFinished = false; !isFinished;) {
        if (miningWorker?.errors.length) throw miningWorker.errors[0];
        const chunks = pendingChunks[index]?.length
          ? pendingChunks[index].splice(0)
          : await mineNextJob(shared, pendingChunks, index);
        for await (const chunk of chunks) {
          isFinished = chunk.endState !== null;
          yield [job, chunk];
        }
      }
      markJobConsumed(shared);
    }
  } finally {
    void miningWorker?.worker.terminate();
  }
}

/**
 * Mines one job on this thread. Returns its chunks if its index is `awaitedIndex`, else adds them to `pendingChunks`.
 */
async function mineNextJob(
  shared: SharedJobs,
  pendingChunks: ResultChunk[][],
  awaitedIndex: number,
): Promise<AsyncIterable<ResultChunk> | ResultChunk[]> {
  const claim = claimJob(shared);
  if (claim?.index === awaitedIndex) return mineFile(claim.job);
  if (claim) pendingChunks[claim.index]?.push(...(await Array.fromAsync(mineFile(claim.job))));
  await (claim ? setImmediate() : setTimeout(1));
  return [];
}
