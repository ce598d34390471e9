import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getCurrentGate, loadGateInputs } from '../../lib/evaluate/gate-state.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { getArtifactsDirectory, forgetEvals, pruneEvals, readEvals, saveEval } from '../../lib/evaluate/records.ts';
import { getRefreshSkipReason } from '../../lib/evaluate/refresh.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createTestProposal } from '../support/builders.ts';
import { GATED_CONFIG, integrateLearning } from '../support/evals.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

const ARM_SUMMARY = { runs: 3, not_executed: 0, passed: 3, mean_score: 10, mean_input_tokens: 1, mean_turns: 1 };
const failure = { code: 'x', message: 'It failed.', fix: 'Fix it.' };
const createRegressionFields = (batches = []) => ({ regression: { checks: ['a'], learnings: [], batches } });
let savedCount = 0;

function saveTestEval(sandbox, fields = {}, row = {}) {
  const at = sandbox.env.DREAM_NOW;
  const arms = { baseline: ARM_SUMMARY, treatment: ARM_SUMMARY, full_context: null, delta: 0, delivered: [] };
  const record = {
    id: `${at.slice(0, 10)}-${String(savedCount++).padStart(26, '0')}`,
    at,
    suite: 'smoke',
    model: 'm',
    runs: 3,
    offline: false,
    counts_for_gate: true,
    store_seq: 0,
    status: 'complete',
    failure: null,
    estimated_usd: 1,
    cost_usd: 1,
    prompts: {},
    rows: [
      { task: 't', kind: 'canary', bucket: 'neutral', ...arms, regression: null, dreamed: null, error: null, ...row },
    ],
    ...fields,
  };
  saveEval(sandbox.home, record);
  return record.id;
}

const getGateCode = (sandbox) => getCurrentGate(sandbox.context()).code;
const getSkipReason = (sandbox) => getRefreshSkipReason(loadGateInputs(sandbox.context()));

test.each([
  ['no_results', []],
  ['no_results', [[{ counts_for_gate: false }]]],
  ['ok', [[]]],
  ['ok', [[], [{ status: 'interrupted' }]]],
  ['ok', [[], [{ status: 'budget_abort', failure, cost_usd: 0 }]]],
  ['budget_abort', [[], [{ status: 'budget_abort', failure }]]],
  ['harness_broken', [[], [{ status: 'harness_broken', failure }]]],
  ['ok', [[{ status: 'harness_broken', failure }], []]],
  ['unmeasured_rows', [[{}, { bucket: 'error', error: 'No run.' }]]],
  ['noise_contamination', [[{}, { dreamed: { signal: 1, noise: 1 } }]]],
  ['regression', [[{ status: 'budget_abort', failure }, createRegressionFields()]]],
  [
    'regression',
    [[{}, createRegressionFields()], [{ status: 'harness_broken', failure }], [{ counts_for_gate: false }]],
  ],
  ['ok', [[{}, createRegressionFields()], []]],
])('the gate code is %s after %j', (code, history) => {
  const sandbox = createSandbox();
  for (const entry of history) saveTestEval(sandbox, ...entry);
  expect(getGateCode(sandbox)).toBe(code);
});

test('a refresh is due no later than the results become stale, by age and by unevaluated writes', () => {
  const sandbox = createSandbox({ optimistic_integration: { max_unevaluated_writes: 1 } });
  saveTestEval(sandbox);
  sandbox.setClock(6.1);
  expect(getGateCode(sandbox)).toBe('ok');
  expect(getSkipReason(sandbox)).toBe('results_fresh');
  sandbox.setClock(6.99);
  expect(getGateCode(sandbox)).toBe('ok');
  expect(getSkipReason(sandbox)).toBeNull();
  sandbox.setClock(7.01);
  expect(getGateCode(sandbox)).toBe('results_stale');
  expect(getSkipReason(sandbox)).toBeNull();
  sandbox.setClock(1);
  integrateLearning(sandbox, 'b1', 'One.');
  expect(getGateCode(sandbox)).toBe('ok');
  expect(getSkipReason(sandbox)).toBe('results_fresh');
  integrateLearning(sandbox, 'b1', 'Two.');
  expect(getGateCode(sandbox)).toBe('stale_own_writes');
  expect(getSkipReason(sandbox)).toBeNull();
});

test('a failing eval is retried with exponential backoff if it has a cost, and daily otherwise', () => {
  const listAttemptDays = (cost_usd) => {
    const sandbox = createSandbox();
    return Array.from({ length: 22 }, (_, day) => day).filter((day) => {
      sandbox.setClock(day);
      return getSkipReason(sandbox) === null && saveTestEval(sandbox, { status: 'harness_broken', failure, cost_usd });
    });
  };
  expect(listAttemptDays(1)).toEqual([0, 1, 3, 7, 14, 21]);
  expect(listAttemptDays(0)).toHaveLength(22);
});

test.each([
  [{ enabled: 'active' }, 'ok', 1],
  [{ enabled: 'shadow', eval_refresh_enabled: true }, 'ok', 0],
  [GATED_CONFIG.optimistic_integration, 'skipped', 0],
])('with %j and no results, integration is %s', async (optimistic_integration, status, appliedCount) => {
  const sandbox = createSandbox({ optimistic_integration });
  saveProposals(sandbox.home, [createTestProposal()]);
  const reason = status === 'ok' ? null : 'gate_paused';
  expect(await runStep('integrate', sandbox.stepContext())).toMatchObject({ status, reason });
  expect(openStore(sandbox.context()).listHeads()).toHaveLength(appliedCount);
});

test('a regression raises one anomaly across repeated runs, and none if it blames no batch', async () => {
  const sandbox = createSandbox(GATED_CONFIG);
  const retainedId = integrateLearning(sandbox, 'b1', 'One.');
  integrateLearning(sandbox, 'b2', 'Two.');
  for (const row of [createRegressionFields(), createRegressionFields(['b2'])]) {
    saveTestEval(sandbox, {}, row);
    for (const day of [0, 1, 2]) {
      sandbox.setClock(day);
      expect((await runStep('integrate', sandbox.stepContext())).reason).toBe('gate_closed');
    }
  }
  const store = openStore(sandbox.context());
  expect(store.transactions.map(({ op }) => op)).toEqual(['add', 'add', 'anomaly', 'revert']);
  expect(store.listHeads().map(({ id }) => id)).toEqual([retainedId]);
});

test('pruning retains the evals that the gate depends on, and user-defined tasks', () => {
  const sandbox = createSandbox();
  const taskPath = writeFile(join(sandbox.home.evals, 'tasks', 'own.json'), '{}');
  saveTestEval(sandbox);
  const passedId = saveTestEval(sandbox);
  const regressedId = saveTestEval(sandbox, {}, createRegressionFields());
  saveTestEval(sandbox, { counts_for_gate: false });
  expect(pruneEvals(sandbox.home, sandbox.context().now())).toBe(0);
  sandbox.setClock(61);
  expect(pruneEvals(sandbox.home, sandbox.context().now())).toBe(2);
  expect(readEvals(sandbox.home).map(({ id }) => id)).toEqual([passedId, regressedId]);
  expect(existsSync(taskPath)).toBe(true);
});

test('forgetting a learning deletes the output of the evals that may quote it, and does not change the gate', () => {
  const sandbox = createSandbox();
  const ids = [
    saveTestEval(sandbox, {}, { delivered: ['forgotten'] }),
    saveTestEval(sandbox, { status: 'interrupted' }),
    saveTestEval(sandbox),
  ];
  const [deliveredPath, interruptedPath, unrelatedPath] = ids.map((id) =>
    writeFile(join(getArtifactsDirectory(sandbox.home, id), 't/treatment-1/output.txt'), 'text'),
  );
  forgetEvals(sandbox.home, { learnings: new Set(['forgotten']) });
  expect(existsSync(deliveredPath)).toBe(false);
  expect(existsSync(interruptedPath)).toBe(false);
  expect(existsSync(unrelatedPath)).toBe(true);
  expect(getGateCode(sandbox)).toBe('ok');
});
