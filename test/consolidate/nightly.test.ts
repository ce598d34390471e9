import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { runStep } from '../../lib/pipeline/step.ts';
import { applyConsolidation } from '../../lib/consolidate/apply.ts';
import { filterPending, readProposals } from '../../lib/proposals/storage.ts';
import {
  createReviewResponse,
  createReviewChange,
  createNumberedLearnings,
  DUPLICATE_PAIRS,
  createConsolidationSandbox,
} from './support.ts';
import { createQuote } from '../support/builders.ts';
import { startModelServer } from '../support/model-server.ts';
import { readDirectoryFiles, createTempDirectory } from '../support/sandbox.ts';

const ACTIVE_CONFIG = { optimistic_integration: { enabled: 'active' } };
const runConsolidateStep = (sandbox, overrides) => runStep('consolidate', sandbox.stepContext(overrides));

async function runNightlySteps(sandbox, day) {
  sandbox.setClock(day);
  sandbox.recordSessions(5);
  const outcome = await runConsolidateStep(sandbox);
  await runStep('integrate', sandbox.stepContext());
  return outcome;
}

test('the step waits for 24 hours and 5 sessions, and a manual run does not reset them', async () => {
  const sandbox = createConsolidationSandbox(DUPLICATE_PAIRS[0]);
  sandbox.recordSessions(4);
  expect(await runConsolidateStep(sandbox)).toMatchObject({ status: 'skipped', reason: 'not_due' });
  expect(existsSync(sandbox.home.dreams)).toBe(false);
  sandbox.recordSessions(1);
  await sandbox.runConsolidation();
  expect(await runConsolidateStep(sandbox)).toMatchObject({ status: 'ok', counts: { proposals: 1 } });
  sandbox.setClock(0.95);
  sandbox.recordSessions(5);
  expect((await runConsolidateStep(sandbox)).reason).toBe('not_due');
  sandbox.setClock(0.999);
  expect((await runConsolidateStep(sandbox)).status).toBe('ok');
  sandbox.setClock(3);
  expect((await runConsolidateStep(sandbox)).reason).toBe('not_due');
});

test('its proposals pass the policy checks and get an activation delay', async () => {
  const sandbox = createConsolidationSandbox(DUPLICATE_PAIRS[0], ACTIVE_CONFIG);
  await runNightlySteps(sandbox, 0);
  expect(sandbox.listLiveLearnings()).toHaveLength(2);
  expect(await sandbox.detectProposals()).toEqual([]);
  sandbox.setClock(2);
  expect(sandbox.listLiveLearnings()).toHaveLength(1);
});

test('a change to a user-stated learning is left to the user, and is not requeued', async () => {
  const sandbox = createConsolidationSandbox(
    [{ content: 'Please always tag the releases.', source: 'user-stated' }],
    ACTIVE_CONFIG,
  );
  (
    await startModelServer(
      createReviewResponse(createReviewChange('shorten', sandbox.seededLearnings, { content: 'Tag releases.' })),
    )
  ).connect(sandbox);
  for (const day of [0, 2, 4]) await runNightlySteps(sandbox, day);
  expect(sandbox.listLiveLearnings()).toEqual(sandbox.seededLearnings);
  expect(readProposals(sandbox.home)).toHaveLength(1);
  await sandbox.runConsolidation();
  applyConsolidation(sandbox.context(), 'latest');
  expect(sandbox.listLiveLearnings()).toMatchObject([{ content: 'Tag releases.', source: 'user-stated' }]);
});

test('with integration off the queue is bounded and has no duplicates, and a manual apply empties it', async () => {
  const sandbox = createConsolidationSandbox(
    createNumberedLearnings(30).flatMap((content) => [content, content.toLowerCase()]),
  );
  for (const day of [0, 2, 4]) await runNightlySteps(sandbox, day);
  expect(readProposals(sandbox.home)).toHaveLength(20);
  await sandbox.runConsolidation();
  expect(applyConsolidation(sandbox.context(), 'latest').applied_count).toBe(30);
  expect(filterPending(readProposals(sandbox.home), sandbox.getStore())).toEqual([]);
});

test('capped proposals are proposed again until no duplicates remain', async () => {
  const sandbox = createConsolidationSandbox(
    createNumberedLearnings(25).flatMap((content) => [content, content.toLowerCase()]),
    ACTIVE_CONFIG,
  );
  for (const day of [0, 1, 2]) await runNightlySteps(sandbox, day);
  sandbox.setClock(5);
  expect(sandbox.listLiveLearnings()).toHaveLength(25);
});

test('a nightly run reviews one batch, and one that failed is due again', async () => {
  const sandbox = createConsolidationSandbox(createNumberedLearnings(230), { model_retries: 0 });
  const server = (await startModelServer([createReviewResponse(), { status: 500 }, createReviewResponse()])).connect(
    sandbox,
  );
  expect(await runNightlySteps(sandbox, 0)).toMatchObject({ status: 'ok', counts: { reviewed: 200 } });
  expect(await runNightlySteps(sandbox, 1)).toMatchObject({ status: 'failed', reason: 'api_overloaded' });
  expect(await runConsolidateStep(sandbox)).toMatchObject({ status: 'ok', counts: { reviewed: 30 } });
  expect(server.requests).toHaveLength(3);
});

test('an exhausted budget is a yellow problem, and the detectors still produce proposals', async () => {
  const sandbox = createConsolidationSandbox([...DUPLICATE_PAIRS[0], 'Tag releases.'], { daily_cost_cap_usd: 0 });
  (await startModelServer(createReviewResponse())).connect(sandbox);
  expect(await runNightlySteps(sandbox, 0)).toMatchObject({
    status: 'ok',
    counts: { proposals: 1 },
    problems: [{ severity: 'yellow' }],
  });
});

test('a dry run reports the estimated cost, and writes and sends nothing', async () => {
  const sandbox = createConsolidationSandbox([...DUPLICATE_PAIRS[0], 'Tag releases.']);
  const server = (await startModelServer(createReviewResponse())).connect(sandbox);
  sandbox.recordSessions(5);
  const before = readDirectoryFiles(sandbox.home.root);
  expect((await runConsolidateStep(sandbox, { dryRun: true })).notes.join()).toMatch(
    /would send 1 learning .* \$0\.00\d/,
  );
  expect(readDirectoryFiles(sandbox.home.root)).toEqual(before);
  expect(server.requests).toEqual([]);
});

test('offline, a missing canned response skips the step', async () => {
  const sandbox = createConsolidationSandbox(['Tag releases.']);
  sandbox.recordSessions(5);
  expect(await runConsolidateStep(sandbox, { offline: createTempDirectory() })).toMatchObject({
    status: 'skipped',
    reason: 'no_canned_response',
    problems: [],
  });
});

test('--slugs limits the step to the listed projects', async () => {
  const sandbox = createConsolidationSandbox([
    ...DUPLICATE_PAIRS[0],
    ...DUPLICATE_PAIRS[1].map((content) => ({ content, project: 'blog' })),
  ]);
  sandbox.recordSessions(5);
  await runConsolidateStep(sandbox, { slugs: ['shop'] });
  expect(readProposals(sandbox.home)).toMatchObject([{ project: 'shop' }]);
});

test('a nightly run adds a pattern, but not for failures that a pitfall already cites', async () => {
  const sandbox = createConsolidationSandbox(
    [{ content: 'Deploys need a token.', evidence: [createQuote('a', { record: 'r0' })] }],
    ACTIVE_CONFIG,
  );
  for (const session of 'abcde') {
    sandbox.recordCall(session, 'make deploy', 'no token');
    sandbox.recordCall(session, 'ENV=ci make deploy');
    sandbox.recordCall(session, 'npm run build', 'out of memory');
    sandbox.recordCall(session, 'CI=1 npm run build');
  }
  expect((await runNightlySteps(sandbox, 0)).counts).toMatchObject({ patterns: 1, 'dropped.already_known': 1 });
  sandbox.setClock(2);
  expect(sandbox.listLiveLearnings().at(-1).content).toContain('A form that worked: `CI=1 npm run build`');
});
