import { isDeepStrictEqual } from 'node:util';
import { DreamError } from '../base/errors.ts';
import {
  type Change,
  listCreatedIds,
  type TransactionInput,
  isCausallyAfter,
  type Transaction,
} from '../domain/transaction.ts';
import { isEnforcementChange } from '../domain/proposal.ts';
import type { StoreWriter } from './transact.ts';
import type { Store } from './store.ts';

export type UndoOptions = Pick<TransactionInput, 'actor' | 'note'> & { op: 'veto' | 'revert' | 'restore' };

/** Appends the inverse of each transaction, newest first. Throws `later_change` if a later change depends on one. */
export function undoTransactions(
  writer: StoreWriter,
  transactions: readonly Transaction[],
  options: UndoOptions,
): Transaction[] {
  const undoSet = collectUndoSet(writer.store, transactions, options);
  const [dependent] = listDependentTransactions(writer.store, undoSet);
  if (dependent) throw createLaterChangeError(dependent);
  const batch = `undo-${undoSet.at(-1)?.id}-${writer.store.transactions.length}`;
  return undoSet.toReversed().map((transaction) => appendInverse(writer, transaction, { ...options, batch }));
}

export function canUndo(store: Store, transactions: readonly Transaction[], options: UndoOptions): boolean {
  return listDependentTransactions(store, collectUndoSet(store, transactions, options)).length === 0;
}

/** Undoes `inverses`, which are vetoes or reverts, so that the transactions that they undid apply again. */
export function redoTransactions(
  writer: StoreWriter,
  inverses: readonly Transaction[],
  options: UndoOptions,
): Transaction[] {
  const { store } = writer;
  return inverses.toReversed().map((inverse) => {
    const [dependent] = listDependentTransactions(store, [inverse]);
    if (dependent) throw createLaterChangeError(dependent);
    const divergedChange = inverse.body?.changes.find((change) => hasDiverged(store, change));
    if (divergedChange) {
      throw new DreamError(
        'later_change',
        `Cannot undo transaction ${inverse.id}: learning ${divergedChange.id} was modified after it.`,
        `See \`dream history ${divergedChange.id}\`, and restore its earlier changes first.`,
      );
    }
    return appendInverse(writer, inverse, options);
  });
}

export function listAffectedIds(transaction: Transaction): string[] {
  return transaction.body?.changes.map((change) => change.id) ?? [];
}

/** Appends the inverse of a transaction without checking for dependent transactions. */
export function appendInverse(
  writer: StoreWriter,
  { id, body }: Transaction,
  options: UndoOptions & Pick<TransactionInput, 'batch'>,
): Transaction {
  const changes = (body?.changes ?? []).map((change) => ({
    id: change.id,
    before: change.after,
    after: change.before,
  }));
  const removedIds = changes.filter(({ after }) => after === null).map((change) => change.id);
  const removes = removedIds.length > 0 ? removedIds : undefined;
  return writer.record({ ...options, undoes: [id], removes, project: body?.project, changes });
}

/** False if several writers changed the learning: their changes merge, so no single `after` is the expected state. */
function hasDiverged(store: Store, { id, after }: Change): boolean {
  return (
    !isDeepStrictEqual(store.getHead(id) ?? null, after) &&
    new Set(store.listHistory(id).map(({ writer }) => writer)).size === 1
  );
}

/**
 * `requested`, with the automatic `verify`, `enforce` and `demote` transactions that depend on it. A revert by the
 * user includes those only if it removes their learning.
 */
function collectUndoSet(store: Store, requested: readonly Transaction[], options: UndoOptions): Transaction[] {
  const createdIds = new Set(requested.flatMap(listCreatedIds));
  // Several machines may each have created the same learning.
  const creations = [...createdIds]
    .flatMap((id) => store.listVersions(id))
    .filter(({ change }) => change.before === null);
  const transactions = [...requested, ...creations.map((version) => version.transaction)];
  const isUserRevert = options.op === 'revert' && options.actor === 'person';
  const dependentVerifications = listDependentTransactions(store, transactions).filter(
    (later) =>
      later.actor === 'auto' &&
      (later.op === 'verify' || isEnforcementChange(later.op)) &&
      (!isUserRevert || listAffectedIds(later).every((id) => createdIds.has(id))),
  );
  return [...new Set([...transactions, ...dependentVerifications])].sort((left, right) => left.seq - right.seq);
}

function listDependentTransactions(store: Store, transactions: readonly Transaction[]): Transaction[] {
  const transactionSet = new Set(transactions);
  return transactions.flatMap((transaction) =>
    listAffectedIds(transaction)
      .flatMap((id) => store.listVersions(id).map((version) => version.transaction))
      .filter((other) => isCausallyAfter(other, transaction) && !transactionSet.has(other)),
  );
}

function createLaterChangeError(later: Transaction): DreamError {
  return new DreamError(
    'later_change',
    `Nothing was undone: learning ${listAffectedIds(later).join(', ')} was changed later (${later.op}, ${later.at}).`,
    `Undo that change first with \`dream revert ${later.id}\`, or retire the learning with \`dream deprecate\`.`,
  );
}
