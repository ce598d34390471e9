import { listCreatedIds, isCausallyAfter, type Transaction } from '../domain/transaction.ts';
import { VersionHistory } from './version-history.ts';

/** The transactions, indexed by learning. Machines with the same journal lines compute the same projection. */
export class JournalProjection {
  readonly histories = new Map<string, VersionHistory>();
  /** The transaction with the last decision on each proposal, by proposal id. */
  readonly decisions = new Map<string, Transaction>();
  readonly undoneBy = new Map<string, Transaction>();
  readonly #erasedIds = new Set<string>();
  readonly #removals = new Map<string, Transaction[]>();

  constructor(transactions: readonly Transaction[]) {
    // In reverse order, because an undo that was itself undone has no effect.
    for (const transaction of transactions.toReversed()) {
      if (!transaction.body) this.#erasedIds.add(transaction.id);
      if (!transaction.undoes || this.undoneBy.has(transaction.id)) continue;
      for (const id of transaction.undoes) this.undoneBy.set(id, transaction);
      this.#recordRemoval(transaction.removes ?? [], transaction);
    }
    for (const transaction of transactions) this.add(transaction);
  }

  add(transaction: Transaction): void {
    const { id, decision, undoes, body } = transaction;
    if (decision) this.decisions.set(decision.proposal, transaction);
    // If the undone transaction was erased elsewhere, a snapshot preserves its effect, so the inverse must apply.
    if (this.undoneBy.has(id) || undoes?.some((undoneId) => !this.#erasedIds.has(undoneId))) return;
    const removal = this.#removals.size > 0 && this.#findConcurrentRemoval(transaction);
    if (removal) {
      this.undoneBy.set(id, removal);
      this.#recordRemoval(listCreatedIds(transaction), removal);
      return;
    }
    for (const change of body?.changes ?? []) {
      this.histories.getOrInsertComputed(change.id, () => new VersionHistory()).add(transaction, change);
    }
  }

  /** A veto also covers a concurrent creation, supersession or merge of the same learning on another machine. */
  #findConcurrentRemoval(transaction: Transaction): Transaction | undefined {
    return transaction.body?.changes
      .filter(({ before }) => before === null || transaction.op === 'supersede' || transaction.op === 'merge')
      .flatMap(({ id }) => this.#removals.get(id) ?? [])
      .find((removal) => !isCausallyAfter(transaction, removal));
  }

  #recordRemoval(learningIds: readonly string[], removal: Transaction): void {
    for (const id of learningIds) this.#removals.getOrInsert(id, []).push(removal);
  }
}
