import { isDeepStrictEqual } from 'node:util';
import type { Learning } from '../domain/learning.ts';
import type { Draft } from '../domain/proposal.ts';
import { appliesToProject } from '../domain/scope.ts';
import { isCausallyAfter, type Transaction } from '../domain/transaction.ts';
import { normalizeContent } from '../text/normalize-content.ts';
import { applyVerdict } from './applier.ts';
import type { StoreWriter } from '../learnings/transact.ts';
import { createLearningRejection, findRejection } from './rejections.ts';
import type { Store } from '../learnings/store.ts';

export interface Veto {
  transaction: Transaction;
  learning: Learning;
}

/** Lists the effective vetoes that removed a learning. A veto that restores earlier content rejects only the change. */
export function listVetoes(store: Store): Veto[] {
  return store.transactions
    .filter((transaction) => transaction.op === 'veto' && !store.findInverse(transaction))
    .filter(({ body }) => body?.changes.every(({ after }) => after === null))
    .flatMap((transaction) =>
      (transaction.body?.changes ?? []).flatMap(({ id, before }) =>
        before && !store.getHead(id) ? [{ transaction, learning: before }] : [],
      ),
    );
}

/** Whether one session could receive both, and they have the same text or were derived from the same mistake. */
export function isDuplicate(left: Learning, right: Learning): boolean {
  if (!appliesToProject(left.project, right.project) && !appliesToProject(right.project, left.project)) return false;
  const areObserved = left.source === 'observed' && right.source === 'observed';
  return (
    (areObserved && left.mistake !== null && isDeepStrictEqual(left.mistake, right.mistake)) ||
    normalizeContent(left.content) === normalizeContent(right.content)
  );
}

/**
 * Deprecates each active learning that repeats a vetoed one and was created without knowledge of the veto.
 * The deprecation shares the veto's `batch`, so that restoring the vetoed learning can undo it.
 */
export function deprecateVetoedDuplicates(
  { store, now, record }: StoreWriter,
  vetoes: readonly Veto[] = listVetoes(store),
): Transaction[] {
  return store.listHeads().flatMap((before) => {
    const { id, project, status } = before;
    const creation = store.listVersions(id)[0]?.transaction;
    if (status !== 'active' || !creation) return [];
    const veto = vetoes.find((candidate) => isCoveredByVeto(candidate, before, creation));
    if (!veto || store.listHistory(id).some(isManualChange)) return [];
    return record({
      actor: 'person',
      op: 'deprecate',
      batch: veto.transaction.batch,
      project,
      changes: [{ id, before, after: applyVerdict(before, 'deprecate', now) }],
      note: `It duplicates the vetoed learning ${veto.learning.id}.`,
    });
  });
}

function isCoveredByVeto(veto: Veto, learning: Learning, creation: Transaction): boolean {
  if (isCausallyAfter(creation, veto.transaction)) return false;
  // The user could see this learning and vetoed the other, so similar content is not sufficient.
  if (isCausallyAfter(veto.transaction, creation)) return isDuplicate(veto.learning, learning);
  // Concurrent with the veto: apply the rule that would have rejected `learning` if the sync had come first.
  const rejection = { ...createLearningRejection(veto.learning), at: veto.transaction.at };
  const draft: Draft = {
    kind: 'add',
    project: learning.project,
    targets: [],
    lesson: learning,
    evidence: learning.evidence,
    confidence: learning.confidence,
    justification: '',
    producer: creation.producer ?? 'import',
    model: null,
    prompt_hash: null,
  };
  return findRejection([rejection], draft) !== undefined;
}

function isManualChange({ actor, op, decision }: Transaction): boolean {
  return actor === 'person' && op !== 'import' && decision === undefined;
}
