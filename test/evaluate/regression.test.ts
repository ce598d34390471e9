import { expect, test } from 'vitest';
import { simulateGate } from '../../eval/gate-simulation.ts';
import { bisectBatches } from '../../lib/evaluate/blame.ts';
import { confirmRegressedChecks } from '../../lib/evaluate/regression.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { integrateLearning } from '../support/evals.ts';
import { createSandbox } from '../support/sandbox.ts';

const createRuns = (count, ...failedChecks) => Array.from({ length: count }, () => failedChecks);

test('equal arms with an 80% pass rate are suspected in over 25% of evals, and close the gate in under 1%', async () => {
  const { suspectedRate, closedRate } = await simulateGate(
    { baselinePassRate: 0.8, treatmentPassRate: 0.8, taskCount: 4, checksPerTask: 1 },
    10_000,
    1,
  );
  expect(suspectedRate).toBeGreaterThan(0.25);
  expect(closedRate).toBeLessThan(0.01);
});

test('a learning that nearly always breaks a task closes the gate', async () => {
  const { closedRate } = await simulateGate(
    { baselinePassRate: 0.95, treatmentPassRate: 0.05, taskCount: 1, checksPerTask: 1 },
    2000,
    1,
  );
  expect(closedRate).toBeGreaterThan(0.95);
});

test('a suspected regression is dropped after one rerun that does not reproduce it', async () => {
  let rerunCount = 0;
  const rerunArms = async () => (
    rerunCount++, { baseline: createRuns(6), treatment: [...createRuns(2, 'a'), ...createRuns(4)] }
  );
  expect(
    await confirmRegressedChecks({ baseline: createRuns(3), treatment: [...createRuns(2, 'a'), []] }, rerunArms),
  ).toEqual([]);
  expect(rerunCount).toBe(1);
});

test('a regressed check is detected even if the baseline fails the task for another reason', async () => {
  const createArms = (count) => ({ baseline: createRuns(count, 'a'), treatment: createRuns(count, 'b') });
  expect(await confirmRegressedChecks(createArms(3), async () => createArms(6))).toEqual(['b']);
});

function createSevenBatches() {
  const sandbox = createSandbox();
  const ids = [0, 1, 2, 3, 4, 5, 6].map((index) => integrateLearning(sandbox, `batch-${index}`, `Rule ${index}.`));
  const findBlamedBatches = (probeRegression) => {
    const store = openStore(sandbox.context());
    return bisectBatches(store, store.listHeads(), async (excludedLearnings) =>
      probeRegression(excludedLearnings.map(({ id }) => id)),
    );
  };
  return { sandbox, ids, findBlamedBatches };
}

test('bisection finds any single harmful batch of seven in three probes', async () => {
  const { ids, findBlamedBatches } = createSevenBatches();
  for (const [index, harmfulId] of ids.entries()) {
    let probeCount = 0;
    expect(await findBlamedBatches((excludedIds) => (probeCount++, !excludedIds.includes(harmfulId)))).toEqual([
      `batch-${index}`,
    ]);
    expect(probeCount).toBe(3);
  }
});

test('no batch is blamed for a regression that occurs without all of them', async () => {
  expect(await createSevenBatches().findBlamedBatches(() => true)).toEqual([]);
});

test('if a probe returns null, only the remaining suspects are blamed', async () => {
  const probeResults = [false, null];
  expect(await createSevenBatches().findBlamedBatches(() => probeResults.shift())).toEqual([
    'batch-3',
    'batch-4',
    'batch-5',
    'batch-6',
  ]);
});

test('a learning that the user has edited is not blamed', async () => {
  const { sandbox, ids, findBlamedBatches } = createSevenBatches();
  runTransaction(sandbox.context(), ({ store, record }) => {
    const before = store.getHead(ids[2]);
    record({ actor: 'person', op: 'edit', changes: [{ id: before.id, before, after: { ...before, guard: true } }] });
  });
  expect(await findBlamedBatches((excludedIds) => !excludedIds.includes(ids[2]))).toEqual([]);
});
