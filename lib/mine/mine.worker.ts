import { parentPort } from 'node:worker_threads';
import { mineFile } from './mine-file.ts';
import { claimJob, type SharedJobs, waitForConsumer } from './shared-jobs.ts';

parentPort?.once('message', (shared: SharedJobs) => void mineJobs(shared));

async function mineJobs(shared: SharedJobs): Promise<void> {
  for (let claim = claimJob(shared); claim; claim = claimJob(shared)) {
    for await (const chunk of mineFile(claim.job)) parentPort?.postMessage([claim.index, chunk]);
    waitForConsumer(shared);
  }
}
