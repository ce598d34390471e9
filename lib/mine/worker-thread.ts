import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { canReserveWorker } from './address-space.ts';

// The bundler writes this file. Run from the sources, as in tests, everything stays on one thread.
const WORKER_URL = new URL('./mine.worker.cjs', import.meta.url);
// The defaults would raise the peak memory and the reserved address space.
const resourceLimits = { maxYoungGenerationSizeMb: 48, codeRangeSizeMb: 32 };

/** The second mining thread. Each thread has a heap of its own, and a third could take the peak past 300 MB. */
export interface MiningWorker {
  worker: Worker;
  errors: unknown[];
}

let prestartedWorker: MiningWorker | null = null;

/** Starts the worker early. It takes about as long to start as the command, so commands that mine call this first. */
export function prestartWorker(): void {
  prestartedWorker ??= startWorker();
  prestartedWorker?.worker.unref();
}

/** Returns null if no worker thread can be started. */
export function acquireWorker(): MiningWorker | null {
  const miningWorker = prestartedWorker ?? startWorker();
  prestartedWorker = null;
  return miningWorker;
}

function startWorker(): MiningWorker | null {
  if (availableParallelism() < 2 || !existsSync(WORKER_URL) || !canReserveWorker()) return null;
  const worker = new Worker(WORKER_URL, { resourceLimits });
  const errors: unknown[] = [];
  worker.on('error', (error) => errors.push(error));
  return { worker, errors };
}
