import { createHashId } from '../base/hash.ts';
import { type ErasureScope, isInErasureScope } from '../domain/erasure.ts';
import type { Learning } from '../domain/learning.ts';
import type { Draft } from '../domain/proposal.ts';
import type { TransactionInput, Transaction } from '../domain/transaction.ts';
import { hashContent } from './forgotten.ts';
import { generateRandomHex } from '../journal/transaction.ts';
import type { StoreWriter } from './transact.ts';
import { listAllLearnings } from './listing.ts';
import { createSnapshotTransactions, getLearningSnapshot } from './snapshot.ts';
import type { Store } from './store.ts';
import { appendInverse, listAffectedIds } from './undo.ts';

/** Whether a proposal or a rejected draft contains data in `erasureScope`. */
export function isDraftForgotten(erasureScope: ErasureScope, { project, targets, evidence }: Draft): boolean {
  return (
    isInErasureScope(erasureScope, { project }) ||
    targets.some(({ id }) => erasureScope.learnings.has(id)) ||
    evidence.some((quote) => isInErasureScope(erasureScope, quote))
  );
}

/**
 * Records which transactions to erase; `eraseBodies` then removes their bodies. A learning that only shares a
 * transaction or a quote with `erasureScope` loses its history, and is recreated without those quotes.
 */
export function recordForgetTransaction(writer: StoreWriter, erasureScope: ErasureScope): number {
  const salt = generateRandomHex();
  const projects = [...erasureScope.projects].map((project) => createHashId(salt, project));
  const scope = { sessions: [...erasureScope.sessions], records: [...erasureScope.records], projects, salt };
  const matchingTransactions = writer.store.transactions.filter((transaction) =>
    containsForgottenData(erasureScope, transaction),
  );
  return recordErasure(writer, erasureScope, matchingTransactions, scope);
}

export function recordErasure(
  writer: StoreWriter,
  erasureScope: ErasureScope,
  matchingTransactions: readonly Transaction[],
  scope: NonNullable<TransactionInput['scope']>,
): number {
  const { store, record } = writer;
  const erased = collectRelatedTransactions(store, matchingTransactions);
  const survivorIds = new Set([...erased].flatMap(listAffectedIds).filter((id) => !erasureScope.learnings.has(id)));
  const snapshotInputs = [...survivorIds]
    .flatMap((id) => getLearningSnapshot(store, id) ?? [])
    .flatMap((snapshot) =>
      createSnapshotTransactions(snapshot, (learning) => removeForgottenData(erasureScope, learning)),
    );
  const erases = [...erased].map(({ id }) => id);
  const undone = listUndoneSurvivors(store, erasureScope, survivorIds);
  const contents = listContents(erased, erasureScope.learnings).map((content) => hashContent(scope.salt, content));
  const forgets = [...erasureScope.learnings];
  record({ actor: 'person', op: 'forget', erases, forgets, scope: { ...scope, contents: [...new Set(contents)] } });
  for (const input of snapshotInputs) record({ actor: 'person', op: 'forget', ...input });
  // Vetoes, reverts and rejections are recorded again, or the remaining evidence would reproduce the learning.
  for (const { learning, op } of undone) {
    const changes = [{ id: learning.id, before: null, after: learning }];
    const creation = record({ actor: 'person', op: 'forget', project: learning.project, changes });
    appendInverse(writer, creation, { actor: 'person', op, batch: `undo-${creation.id}` });
  }
  for (const rejected of listRejectedSurvivors(erased, erasureScope))
    record({ actor: 'person', op: 'forget', project: rejected.project, rejected });
  return erased.size;
}

function listContents(transactions: ReadonlySet<Transaction>, learningIds: ReadonlySet<string>): string[] {
  return [...transactions]
    .flatMap(({ body }) => body?.changes ?? [])
    .flatMap(({ id, after }) => (after && learningIds.has(id) ? [after.content] : []));
}

/** The vetoed or reverted learnings among `ids` that do not depend on `erasureScope` alone, without its quotes. */
function listUndoneSurvivors(
  store: Store,
  erasureScope: ErasureScope,
  ids: ReadonlySet<string>,
): { learning: Learning; op: 'veto' | 'revert' }[] {
  return listAllLearnings(store)
    .filter(
      ({ id, supersedes }) =>
        ids.has(id) &&
        !store.getHead(id) &&
        !supersedes.some((predecessorId) => erasureScope.learnings.has(predecessorId)),
    )
    .flatMap((original) => {
      const learning = removeForgottenData(erasureScope, original);
      if (learning.evidence.length === 0 && original.evidence.length > 0) return [];
      const removal = store.listHistory(learning.id).findLast(({ removes }) => removes?.includes(learning.id));
      return [{ learning, op: removal?.op === 'veto' ? 'veto' : 'revert' }];
    });
}

/** The rejected drafts that have support outside the forgotten sessions and projects, with only that support. */
function listRejectedSurvivors(transactions: ReadonlySet<Transaction>, erasureScope: ErasureScope): Draft[] {
  return [...transactions]
    .flatMap(({ body }) => body?.rejected ?? [])
    .filter(({ evidence }) => !evidence.some((quote) => erasureScope.records.has(quote.record)))
    .map((draft) => ({
      ...draft,
      justification: '',
      evidence: draft.evidence.filter((quote) => !isInErasureScope(erasureScope, quote)),
    }))
    .filter((draft) => draft.evidence.length > 0 && !isDraftForgotten(erasureScope, draft));
}

export function listForgottenIds(store: Store): Set<string> {
  return new Set(store.transactions.flatMap(({ forgets }) => forgets ?? []));
}

export function containsForgottenData(erasureScope: ErasureScope, { body }: Transaction): boolean {
  if (!body) return false;
  const learnings = body.changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  return (
    erasureScope.projects.has(body.project ?? '') ||
    (body.rejected !== undefined && isDraftForgotten(erasureScope, body.rejected)) ||
    learnings.some(
      ({ id, evidence }) =>
        erasureScope.learnings.has(id) || evidence.some((quote) => isInErasureScope(erasureScope, quote)),
    )
  );
}

/** A learning's history is erased entirely or not at all, since each change depends on the previous one. */
function collectRelatedTransactions(store: Store, transactions: readonly Transaction[]): Set<Transaction> {
  const related = new Set(transactions);
  for (let size = -1; size !== related.size;) {
    size = related.size;
    const ids = new Set([...related].flatMap(listAffectedIds));
    for (const transaction of store.transactions)
      if (listAffectedIds(transaction).some((id) => ids.has(id))) related.add(transaction);
  }
  return related;
}

function removeForgottenData(erasureScope: ErasureScope, learning: Learning): Learning {
  const evidence = learning.evidence.filter((quote) => !isInErasureScope(erasureScope, quote));
  // Otherwise `superseded_by` would refer to an erased learning.
  const isReactivated = erasureScope.learnings.has(learning.superseded_by ?? '') && learning.status === 'superseded';
  return { ...learning, evidence, ...(isReactivated ? { status: 'active', superseded_by: null } : {}) };
}
