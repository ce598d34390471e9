import { expect, test } from 'vitest';
import { readRuns } from '../../lib/runs/storage.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox } from '../support/sandbox.ts';
import { startReviewServer } from '../support/review-server.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const POLL_OPTIONS = { timeout: 90_000 };

async function createSandboxWithHangingModel() {
  const sandbox = createSandbox();
  const model = (await startModelServer({ hang: true })).connect(sandbox);
  createClaudeSession().user('Always use pnpm in this repository, never npm.').say('OK').save(sandbox);
  return {
    sandbox,
    waitForModelRequest: () => expect.poll(() => model.requests.length, POLL_OPTIONS).toBeGreaterThan(0),
  };
}

test('a run started by another process blocks new runs, and can be stopped and then hidden', async () => {
  const { sandbox, waitForModelRequest } = await createSandboxWithHangingModel();
  const { callApi, getJson } = await startReviewServer(sandbox);
  const pipelineRun = sandbox.night();
  await waitForModelRequest();
  const [{ id }] = (await getJson('/runs')).items;

  expect(await callApi('POST /runs')).toMatchObject({ status: 409, body: { error: { code: 'already_running' } } });
  expect((await callApi(`PATCH /runs/${id}`, { hidden: true })).status).toBe(409);
  expect((await callApi(`POST /runs/${id}/stop`)).status).toBe(202);
  await pipelineRun;
  expect((await callApi(`POST /runs/${id}/stop`)).status).toBe(409);
  await callApi(`PATCH /runs/${id}`, { hidden: true });
  expect(await getJson('/runs')).toMatchObject({ total: 0, hidden_count: 1 });
  expect((await getJson('/runs?hidden=true')).items).toMatchObject([{ id, state: 'aborted' }]);
  expect((await getJson('/status')).reasons).toContainEqual(expect.objectContaining({ code: 'run_aborted' }));
});

test('stopping the server stops the run that it started, and records it as aborted', async () => {
  const { sandbox, waitForModelRequest } = await createSandboxWithHangingModel();
  const { callApi, child } = await startReviewServer(sandbox);
  expect(await callApi('POST /runs')).toMatchObject({ status: 202, body: { state: 'running' } });
  await waitForModelRequest();
  child.kill();
  await child;

  expect(readRuns(sandbox.home).runs).toMatchObject([{ state: 'aborted' }]);
});

test('a change is listed under the run that applied it, and is undone after a revert', async () => {
  const sandbox = createIntegrationSandbox();
  sandbox.saveDrafts({});
  await sandbox.json('step', 'integrate');
  const { callApi, getJson } = await startReviewServer(sandbox);
  const [{ id }] = (await getJson('/runs')).items;
  const { batches } = await getJson(`/runs/${id}`);

  expect(batches).toMatchObject([{ size: 1, standing: 1 }]);
  await callApi(`POST /batches/${batches[0].batch}/revert`);
  expect((await getJson('/proposals?status=decided')).items).toMatchObject([{ status: 'undone' }]);
  expect(await sandbox.json('proposals', '--all')).toMatchObject([{ status: 'undone' }]);
});
