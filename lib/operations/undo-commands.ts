import { DreamError } from '../base/errors.ts';
import { isLive } from '../domain/confidence.ts';
import type { Context } from '../domain/context.ts';
import { isEnforcementChange } from '../domain/proposal.ts';
import { listCreatedIds, type Transaction } from '../domain/transaction.ts';
import { getBreakerState } from '../learnings/breaker.ts';
import { runTransaction, type StoreWriter } from '../learnings/transact.ts';
import type { Store } from '../learnings/store.ts';
import { canUndo, redoTransactions, type UndoOptions, undoTransactions } from '../learnings/undo.ts';
import { applyVerdict } from '../proposals/applier.ts';
import { deprecateVetoedDuplicates, listVetoes } from '../proposals/veto-duplicates.ts';
import { sanitizeText } from '../text/redact.ts';
import { transactAndSyncHooks } from './guard.ts';
import { findByIdPrefix, findLearning } from '../learnings/find-by-id.ts';

/**
 * Removes a learning that is live or pending activation, with all of its changes, and blocks it from being learned again.
 * For a learning that is not delivered, undoes the last proposal that changed it.
 */
export function vetoLearning(context: Context, idPrefix: string, note?: string): Transaction[] {
  const options = { op: 'veto', actor: 'person', note: note && sanitizeText(note) } as const;
  return transactAndSyncHooks(context, (writer) => {
    const { store, now } = writer;
    const { id } = findLearning(store, idPrefix);
    const changes = store.listVersions(id).map((version) => version.transaction);
    if (changes.length === 0)
      throw new DreamError('not_active', `Learning ${id} is undone already.`, `\`dream restore ${id}\` restores it.`);
    const visible = store.getVisible(id);
    if (visible && !isLive(visible, context.config, now)) {
      const proposalId = changes.findLast(({ decision, op }) => decision && op !== 'verify' && !isEnforcementChange(op))
        ?.decision?.proposal;
      // Two machines may have applied one proposal.
      const firstIndex = changes.findIndex(({ decision }) => decision && decision.proposal === proposalId);
      if (firstIndex > 0) return undoTransactions(writer, changes.slice(firstIndex), options);
    }
    if (!canUndo(store, changes, options)) return deprecateWithoutUndo(writer, id, options);
    const inverses = undoTransactions(writer, changes, options);
    const vetoes = listVetoes(store).filter(({ learning }) => learning.id === id);
    return [...inverses, ...deprecateVetoedDuplicates(writer, vetoes)];
  });
}

/** Ends the delivery of learning `id` when a change to another learning depends on its transactions. */
function deprecateWithoutUndo(writer: StoreWriter, id: string, options: UndoOptions): Transaction[] {
  const { store, now, record } = writer;
  const pendingChanges = store.getVisible(id) ? store.listPendingTransactions(id) : [];
  const inverses = undoTransactions(writer, pendingChanges, options);
  const before = store.getHead(id);
  if (before?.status !== 'active')
    throw new DreamError('not_active', `Learning ${id} is retired already.`, `See \`dream history ${id}\`.`);
  const changes = [{ id, before, after: applyVerdict(before, 'deprecate', now) }];
  return [...inverses, record({ ...options, op: 'deprecate', project: before.project, changes })];
}

/** Undoes a batch, a consolidation, or one transaction. */
export function revertBatch(context: Context, idPrefix: string, note?: string): Transaction[] {
  return transactAndSyncHooks(context, (writer) => {
    const { store } = writer;
    const listIdentifiers = ({ id, batch, run, producer }: Transaction): (string | undefined)[] => [
      id,
      batch,
      producer === 'consolidate' ? run : undefined,
    ];
    const changes = store.transactions.filter(({ undoes, body }) => !undoes && body?.changes.length);
    const candidates = [...new Set(changes.flatMap(listIdentifiers))].flatMap((id) => (id ? [{ id }] : []));
    const { id } = findByIdPrefix(candidates, idPrefix, 'batch or change', 'dream history');
    const effectiveChanges = changes.filter(
      (transaction) => listIdentifiers(transaction).includes(id) && !store.findInverse(transaction),
    );
    if (effectiveChanges.length === 0)
      throw new DreamError('not_active', `${id} is undone already.`, '`dream restore <id>` restores a learning.');
    return undoTransactions(writer, effectiveChanges, {
      op: 'revert',
      actor: 'person',
      note: note && sanitizeText(note),
    });
  });
}

/** Restores a learning after a veto, a revert, a retirement, a merge, a contradiction or confidence decay. */
export function restoreLearning(context: Context, idPrefix: string): Transaction[] {
  const undoOptions = { op: 'restore', actor: 'person' } as const;
  return transactAndSyncHooks(context, (writer) => {
    const { store, now } = writer;
    const { id } = findLearning(store, idPrefix);
    const lastVersion = store.listVersions(id).at(-1);
    if (!lastVersion) {
      const removals = findRemovals(store, id);
      const duplicateDeprecations = store
        .listEffectiveTransactions()
        .filter(
          (change) => removals.some(({ batch }) => batch === change.batch) && canUndo(store, [change], undoOptions),
        );
      return [
        ...redoTransactions(writer, removals, undoOptions),
        ...undoTransactions(writer, duplicateDeprecations, undoOptions),
      ];
    }

    const retirements = findRetirements(store, id);
    if (retirements.length > 0) return undoTransactions(writer, retirements, undoOptions);
    if (lastVersion.transaction.op === 'contradict')
      return undoTransactions(writer, [lastVersion.transaction], undoOptions);
    if (!isLive(lastVersion.learning, context.config, now)) return [reactivateLearning(writer, id)];
    throw new DreamError(
      'nothing_to_restore',
      `Learning ${id} is not retired.`,
      `To undo a change, find its id with \`dream history ${id}\` and pass it to \`dream revert\`.`,
    );
  });
}

/** Closes the breaker manually. Returns false if it was not open. */
export function resumeIntegration(context: Context): boolean {
  return runTransaction(context, ({ store, record }) => {
    const { suspended } = getBreakerState(store, context.config);
    if (suspended) record({ actor: 'person', op: 'resume' });
    return suspended;
  });
}

/** The vetoes or reverts that removed learning `id`, from every machine, each with all of its transactions. */
function findRemovals(store: Store, id: string): Transaction[] {
  const inverses = store.transactions.filter((transaction) => transaction.undoes && !store.findInverse(transaction));
  const creations = store
    .listHistory(id)
    .filter((transaction) => !transaction.undoes && listCreatedIds(transaction).includes(id));
  const creationInverses = new Set(creations.map((transaction) => store.findInverse(transaction)));
  const removals = inverses.filter(
    (transaction) => creationInverses.has(transaction) || transaction.removes?.includes(id),
  );
  return inverses.filter(({ batch }) => removals.some((removal) => removal.batch === batch));
}

/** The transactions since learning `id` was last active, except concurrent changes from other machines that left it active. */
function findRetirements(store: Store, id: string): Transaction[] {
  const lastActiveIndex = store.listVersions(id).findLastIndex(({ learning }) => learning.status === 'active');
  const laterVersions = lastActiveIndex < 0 ? [] : store.listVersions(id).slice(lastActiveIndex + 1);
  return laterVersions.filter(({ change }) => change.after?.status !== 'active').map((version) => version.transaction);
}

/** For a learning whose confidence decayed, or that was retired before it was imported: there is no change to undo. */
function reactivateLearning({ store, now, record }: StoreWriter, id: string): Transaction {
  const before = store.getHead(id) ?? null;
  const after = before && {
    ...before,
    status: 'active' as const,
    superseded_by: null,
    contradictions: 0,
    last_verified: now.toISOString(),
  };
  return record({ actor: 'person', op: 'restore', project: before?.project, changes: [{ id, before, after }] });
}
