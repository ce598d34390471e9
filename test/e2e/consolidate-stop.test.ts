import { expect, test, vi } from 'vitest';
import { startConsolidation, stopRun } from '../../lib/operations/runs.ts';
import { applyConsolidation } from '../../lib/consolidate/apply.ts';
import { readConsolidationRecords } from '../../lib/consolidate/storage.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import {
  createReviewResponse,
  createReviewChange,
  createNumberedLearnings,
  createConsolidationSandbox,
} from '../consolidate/support.ts';
import { startModelServer } from '../support/model-server.ts';
import { readDirectoryFiles } from '../support/sandbox.ts';

const waitForAssertion = (assertion) => vi.waitFor(assertion, { timeout: 120_000 });

/** The model server responds to the first batch and hangs on the second. */
async function startStalledConsolidation() {
  const sandbox = createConsolidationSandbox(createNumberedLearnings(210));
  const firstResponse = createReviewResponse(
    createReviewChange('recategorise', [sandbox.seededLearnings[0]], { category: 'queues' }),
  );
  const server = (await startModelServer([firstResponse, { hang: true }])).connect(sandbox);
  return {
    sandbox,
    server,
    waitForSecondRequest: () => waitForAssertion(() => expect(server.requests).toHaveLength(2)),
  };
}

test.each([
  ['SIGINT', 'aborted'],
  ['SIGKILL', 'interrupted'],
])('%s ends the run as %s, with the store unchanged and the completed batch retained', async (signal, state) => {
  const { sandbox, server, waitForSecondRequest } = await startStalledConsolidation();
  const originalFiles = readDirectoryFiles(sandbox.home.store);
  const subprocess = sandbox.dream('consolidate');
  await waitForSecondRequest();
  subprocess.kill(signal);
  expect((await subprocess).failed).toBe(true);
  expect(readRuns(sandbox.home).runs).toMatchObject([{ state }]);
  expect(readConsolidationRecords(sandbox.home)).toMatchObject([{ state, reviewed: 200 }]);
  expect(readDirectoryFiles(sandbox.home.store)).toEqual(originalFiles);
  expect(applyConsolidation(sandbox.context(), 'latest').applied_count).toBe(1);
  server.script = createReviewResponse();
  expect((await sandbox.runConsolidation()).record).toMatchObject({ state: 'completed', to_review: 10 });
});

test('a run can be started, monitored and stopped, and a concurrent run is rejected', async () => {
  const { sandbox, waitForSecondRequest } = await startStalledConsolidation();
  const { dream_id } = await startConsolidation(sandbox.context());
  await waitForSecondRequest();
  expect(readConsolidationRecords(sandbox.home)).toMatchObject([
    { dream_id, state: 'running', reviewed: 200, to_review: 210 },
  ]);
  await expect(startConsolidation(sandbox.context())).rejects.toMatchObject({ code: 'already_running' });
  stopRun(sandbox.home, dream_id);
  await waitForAssertion(() => expect(readRuns(sandbox.home).runs).toMatchObject([{ state: 'aborted' }]));
  expect(() => stopRun(sandbox.home, dream_id)).toThrow(/has ended already/);
});
