import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listFileNames } from '../../lib/base/read.ts';
import { applyConsolidation } from '../../lib/consolidate/apply.ts';
import { getConsolidationView } from '../../lib/consolidate/view.ts';
import { restoreLearning, revertBatch } from '../../lib/operations/undo-commands.ts';
import { getDiffPath } from '../../lib/consolidate/storage.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { DUPLICATE_PAIRS, createConsolidationSandbox } from './support.ts';
import { createQuote, seedLearnings } from '../support/builders.ts';
import { readDirectoryFiles, writeFile } from '../support/sandbox.ts';

async function createConsolidatedSandbox() {
  const sandbox = createConsolidationSandbox(
    DUPLICATE_PAIRS.flat().map((content, index) => ({ content, evidence: [createQuote(`s${index}`)] })),
  );
  const { diff } = await sandbox.runConsolidation();
  return { sandbox, id: diff.dream_id, proposals: diff.proposals };
}
const listStatuses = (sandbox, id) => getConsolidationView(sandbox.context(), id).proposals.map(({ status }) => status);

test('each proposal is one attributed transaction that keeps its sources and their evidence', async () => {
  const { sandbox, id, proposals } = await createConsolidatedSandbox();
  expect(await sandbox.json('consolidate', 'apply', id.slice(0, 20).toLowerCase())).toMatchObject({ applied_count: 3 });
  const transactions = sandbox.getStore().transactions.slice(6);
  expect(transactions).toMatchObject(
    proposals.map((proposal) => ({ op: 'merge', actor: 'person', run: id, decision: { proposal: proposal.id } })),
  );
  const [created, ...sources] = transactions[0].body.changes;
  expect(created.after.evidence.map(({ session }) => session)).toEqual(['s0', 's1']);
  expect(sources).toMatchObject(
    sandbox.seededLearnings
      .slice(0, 2)
      .map((before) => ({ before, after: { status: 'superseded', superseded_by: created.id } })),
  );
  expect(getConsolidationView(sandbox.context(), id).metrics.applied_count_by_kind.merge).toBe(3);
});

test('a subset can be applied, then the rest, and a repeat writes nothing', async () => {
  const { sandbox, id, proposals } = await createConsolidatedSandbox();
  await sandbox.json('consolidate', 'apply', id, '--proposal-ids', `${proposals[0].id},${proposals[2].id.slice(0, 6)}`);
  expect(listStatuses(sandbox, id)).toEqual(['applied', 'open', 'applied']);
  expect(applyConsolidation(sandbox.context(), id).applied).toEqual([proposals[1].id]);
  const before = readDirectoryFiles(sandbox.home.store);
  expect(applyConsolidation(sandbox.context(), id)).toMatchObject({ applied_count: 0, reason: 'idempotent' });
  expect(readDirectoryFiles(sandbox.home.store)).toEqual(before);
  expect(() => applyConsolidation(sandbox.context(), id, { apply: ['nope'] })).toThrow(/has the id nope/);
});

test.each([{ content: 'Edited since.' }, { status: 'deprecated' }])(
  '%j on one target fails the whole apply, and the error names the target',
  async (fields) => {
    const { sandbox, id, proposals } = await createConsolidatedSandbox();
    const target = proposals[1].targets[1].id;
    sandbox.editLearning(target, fields);
    const before = readDirectoryFiles(sandbox.home.store);
    const { exitCode, stdout } = await sandbox.dream('consolidate', 'apply', id, '--json');
    expect(exitCode).toBe(1);
    expect(JSON.parse(stdout).error).toMatchObject({
      code: 'proposal_preconditions_failed',
      message: expect.stringContaining(target),
    });
    expect(readDirectoryFiles(sandbox.home.store)).toEqual(before);
    expect(listStatuses(sandbox, id)).toEqual(['open', 'blocked', 'open']);
  },
);

test('an apply that is interrupted at any point has no effect, and can be repeated', async () => {
  const { sandbox, id } = await createConsolidatedSandbox();
  const path = join(sandbox.home.store, listFileNames(sandbox.home.store, '.jsonl')[0]);
  const initialSize = readFileSync(path).length;
  applyConsolidation(sandbox.context(), id);
  for (const fraction of [0.1, 0.4, 0.7, 0.99]) {
    truncateSync(path, Math.floor(initialSize + fraction * (readFileSync(path).length - initialSize)));
    expect(sandbox.listLiveLearnings()).toEqual(sandbox.seededLearnings);
    expect(applyConsolidation(sandbox.context(), id).applied_count).toBe(3);
  }
});

test('revert and restore undo a merge, and it is not proposed again, even with a third duplicate', async () => {
  const { sandbox, id } = await createConsolidatedSandbox();
  applyConsolidation(sandbox.context(), id);
  restoreLearning(sandbox.context(), sandbox.seededLearnings[1].id);
  expect(listStatuses(sandbox, id).sort()).toEqual(['applied', 'applied', 'undone']);
  revertBatch(sandbox.context(), id);
  expect(sandbox.listLiveLearnings()).toEqual(sandbox.seededLearnings);
  expect(applyConsolidation(sandbox.context(), id).applied_count).toBe(0);
  sandbox.setClock(1);
  seedLearnings(sandbox.context(), [`${DUPLICATE_PAIRS[0][0]} `]);
  expect(await sandbox.detectProposals()).toEqual([]);
});

test('y applies, n rejects permanently, and s leaves the rest open', async () => {
  const { sandbox, id, proposals } = await createConsolidatedSandbox();
  await sandbox.start('dream', ['consolidate', 'apply', id, '--interactive'], { input: 'Yes\r\nn\ns\n' });
  expect(listStatuses(sandbox, id)).toEqual(['applied', 'rejected', 'open']);
  expect((await sandbox.detectProposals()).map((proposal) => proposal.id)).toEqual([proposals[2].id]);
  expect(applyConsolidation(sandbox.context(), id).applied).toEqual([proposals[2].id]);
  expect(applyConsolidation(sandbox.context(), id, { apply: [proposals[1].id] }).applied_count).toBe(1);
});

test.each([
  ['y\nn\n\u001b', 0],
  ['y\n', 1],
  ['y\nmaybe\ny\n', 1],
])('the input %j applies nothing', async (input, exitCode) => {
  const { sandbox, id } = await createConsolidatedSandbox();
  expect(await sandbox.start('dream', ['consolidate', 'apply', id, '-i'], { input })).toMatchObject({ exitCode });
  expect(listStatuses(sandbox, id)).toEqual(['open', 'open', 'open']);
});

test('a diff with an unknown proposal kind is rejected', async () => {
  const { sandbox, id } = await createConsolidatedSandbox();
  writeFile(
    getDiffPath(sandbox.home, id),
    readFileSync(getDiffPath(sandbox.home, id), 'utf8').replace('"kind": "merge"', '"kind": "weird"'),
  );
  expect(() => applyConsolidation(sandbox.context(), id)).toThrow(/proposals\.0\.kind/);
});

test('review shows removed and added content, and a learning cannot emit control sequences or forge a line', async () => {
  const content = 'Mind the \u001b[2J screen.\n  + forged';
  const sandbox = createConsolidationSandbox([content, `${content}.`]);
  await sandbox.runConsolidation();
  const lines = (await sandbox.dream('consolidate', 'review')).stdout.split('\n');
  expect(lines.filter((line) => line.startsWith('  - '))).toHaveLength(2);
  expect(lines.filter((line) => line.startsWith('  + '))).toHaveLength(1);
  expect(lines.join()).not.toContain('\u001b');
});

test('doctor accepts applied proposals, and fails on a consolidation change without provenance', async () => {
  const { sandbox, id } = await createConsolidatedSandbox();
  applyConsolidation(sandbox.context(), id);
  expect((await sandbox.dream('doctor')).stdout).toMatch(/ok +provenance/);
  runTransaction(sandbox.context(), ({ record }) => {
    const changes = [{ id: 'x', before: null, after: { ...sandbox.seededLearnings[0], id: 'x' } }];
    record({ actor: 'auto', op: 'add', producer: 'consolidate', project: 'shop', changes });
  });
  const { exitCode, stdout } = await sandbox.dream('doctor');
  expect(exitCode).toBe(1);
  expect(stdout).not.toMatch(/ok +provenance/);
});
