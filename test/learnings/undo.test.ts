import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { applyProposal, checkPreconditions } from '../../lib/proposals/applier.ts';
import { createMemoryWriter } from '../../lib/learnings/transact.ts';
import { Store } from '../../lib/learnings/store.ts';
import { redoTransactions, listAffectedIds, undoTransactions } from '../../lib/learnings/undo.ts';
import { createContent, createTestProposal, createQuote } from '../support/builders.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';

const USER_REVERT = { op: 'revert', actor: 'person' };
const operationArbitrary = fc.record({
  kind: fc.constantFrom('add', 'add', 'supersede', 'merge', 'verify', 'contradict', 'deprecate', 'undo'),
  targetIndexes: fc.tuple(fc.nat(), fc.nat()),
  actor: fc.constantFrom('auto', 'person'),
});
const batchesArbitrary = fc.array(fc.array(operationArbitrary, { minLength: 1, maxLength: 4 }), {
  minLength: 1,
  maxLength: 8,
});

/** Applies one batch every 12 hours, so that automatic changes are still pending activation at the next. */
function applyBatches(batches) {
  let transactions = [];
  for (const [batchIndex, operations] of batches.entries()) {
    const writer = createMemoryWriter(transactions, new Date(getTimeAfterDays(batchIndex / 2)));
    for (const [index, step] of operations.entries())
      applyOperation(writer, step, `batch-${batchIndex}`, `${batchIndex}.${index}`);
    transactions = writer.store.transactions;
  }
  return createMemoryWriter(transactions, new Date(getTimeAfterDays(batches.length / 2)));
}

function applyOperation(writer, { kind, targetIndexes, actor }, batch, name) {
  const selectItems = (items, count) =>
    items.length === 0 ? [] : targetIndexes.slice(0, count).map((n) => items[n % items.length]);
  if (kind === 'undo')
    return catchLaterChange(() =>
      undoTransactions(writer, selectItems(writer.store.listEffectiveTransactions(), 1), USER_REVERT),
    );
  const active = writer.store.listHeads().filter(({ status }) => status === 'active');
  const targets = selectItems(active, { add: 0, merge: 2 }[kind] ?? 1).map(toProposalTarget);
  const proposal = createTestProposal({
    kind,
    targets,
    lesson: createContent(`Rule ${name}`),
    evidence: [createQuote(name)],
  });
  if (checkPreconditions(writer.store, proposal)) return null;
  const effectiveAt = actor === 'auto' && kind !== 'verify' ? getTimeAfterDays(1, writer.now.toISOString()) : undefined;
  return applyProposal(writer, proposal, { actor, batch, effectiveAt });
}

function catchLaterChange(callback) {
  try {
    return callback();
  } catch (error) {
    if (error.code !== 'later_change') throw error;
    return error;
  }
}

/** The visible learnings at `now`, during the activation delay, and after it. */
function computeViews(transactions, now) {
  return [0, 0.5, 30].map((days) => {
    const store = new Store([...transactions], new Date(getTimeAfterDays(days, now.toISOString())));
    return Object.fromEntries(store.listVisible().map((learning) => [learning.id, learning]));
  });
}

test('undoing a change or a batch restores the visible state and preserves unrelated changes, or throws', async () => {
  const outcomeCounts = { undone: 0, refused: 0 };
  await fc.assert(
    fc.property(batchesArbitrary, fc.nat(), fc.boolean(), (batches, choice, isBatchUndo) => {
      const writer = applyBatches(batches);
      const { store, now } = writer;
      const effective = store.listEffectiveTransactions();
      fc.pre(effective.length > 0);
      const selected = effective[choice % effective.length];
      const targets = isBatchUndo ? effective.filter(({ batch }) => batch === selected.batch) : [selected];
      const findFirstChange = (id) => targets.find((transaction) => listAffectedIds(transaction).includes(id));
      const related = effective.filter(
        (transaction) =>
          !targets.includes(transaction) &&
          listAffectedIds(transaction).some((id) => findFirstChange(id)?.seq < transaction.seq),
      );
      const original = computeViews(store.transactions, now);
      const count = store.transactions.length;

      const result = catchLaterChange(() => undoTransactions(writer, targets, USER_REVERT));

      if (result instanceof Error) {
        outcomeCounts.refused++;
        expect(related.some(({ id }) => result.fix.includes(id))).toBe(true);
        expect(store.transactions).toHaveLength(count);
        return;
      }
      outcomeCounts.undone++;
      // The only related change that may also be undone is an automatic `verify` of a removed learning.
      for (const transaction of related) {
        expect(transaction.actor).toBe('auto');
        expect(transaction.op).toBe('verify');
        expect(store.getHead(listAffectedIds(transaction)[0])).toBeUndefined();
      }
      const expected = original.map((view) => ({ ...view }));
      for (const id of new Set(targets.flatMap(listAffectedIds))) {
        const earlier = computeViews(
          effective.filter(({ seq }) => seq < findFirstChange(id).seq),
          now,
        );
        for (const [index, view] of expected.entries()) view[id] = earlier[index][id];
        expect(store.getHead(id) ?? null).toEqual(
          findFirstChange(id).body.changes.find((change) => change.id === id).before,
        );
      }
      expect(computeViews(store.transactions, now)).toEqual(expected);

      redoTransactions(writer, result, { op: 'restore', actor: 'person' });
      expect(computeViews(store.transactions, now)).toEqual(original);
    }),
    { seed: 3, numRuns: 400 },
  );
  expect(outcomeCounts.undone).toBeGreaterThan(20);
  expect(outcomeCounts.refused).toBeGreaterThan(20);
});
