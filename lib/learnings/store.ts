import type { Environment } from '../base/environment.ts';
import { correctTransactions } from '../domain/clock-errors.ts';
import { readClockErrors } from '../journal/clock-readings.ts';
import { type DecaySettings, isLive } from '../domain/confidence.ts';
import type { Decision } from '../domain/decision.ts';
import type { Learning } from '../domain/learning.ts';
import { isCausallyAfter, type Transaction } from '../domain/transaction.ts';
import { JournalProjection } from './projection.ts';
import { readJournals, mergeTransactions } from '../journal/read.ts';
import { redactBody } from '../journal/redact-body.ts';
import type { LearningVersion } from './version-history.ts';
import { localizeProjects, readRootCommits } from './namesakes.ts';

export function openStore({ home, now }: Pick<Environment, 'home' | 'now'>): Store {
  const transactions = correctTransactions(mergeTransactions(readJournals(home)), readClockErrors(home, now()));
  return new Store(localizeProjects(transactions, readRootCommits(home)), now());
}

/**
 * The state of the journal at the time `now`. An undone transaction is ignored entirely, so that undo also restores
 * activation delays and counters exactly.
 */
export class Store {
  readonly transactions: Transaction[];
  readonly #now: Date;
  readonly #nowIso: string;
  #cachedProjection: JournalProjection | null = null;
  /** By learning id, for the first `#indexedCount` transactions. */
  readonly #transactionsByLearning = new Map<string, Transaction[]>();
  #indexedCount = 0;

  constructor(transactions: Transaction[], now: Date) {
    this.transactions = transactions.map((line) => ({ ...line, body: line.body && redactBody(line.body) }));
    this.#now = now;
    this.#nowIso = now.toISOString();
  }

  /** Called only by `StoreWriter.record`. */
  appendTransaction(transaction: Transaction): void {
    this.transactions.push(transaction);
    if (transaction.undoes) this.#cachedProjection = null;
    else this.#cachedProjection?.add(transaction);
  }

  /** The version in effect at `now`, with any status. Undefined while its creation is pending activation. */
  getVisible(id: string): Learning | undefined {
    const versions = this.listVersions(id);
    const last = versions.at(-1);
    if (versions.every(({ transaction }) => !this.isPendingActivation(transaction))) return last?.learning;
    const pending = this.listPendingTransactions(id);
    return pending.length === 0 ? last?.learning : this.#projection.histories.get(id)?.computeWithout(pending);
  }

  /** The latest version, including changes that are pending activation. */
  getHead(id: string): Learning | undefined {
    return this.listVersions(id).at(-1)?.learning;
  }

  /** The transactions that are pending activation. One takes effect early if an effective change depends on it. */
  listPendingTransactions(id: string): Transaction[] {
    const transactions = this.listVersions(id).map((version) => version.transaction);
    return transactions.filter(
      (transaction) =>
        this.isPendingActivation(transaction) &&
        !transactions.some((other) => !this.isPendingActivation(other) && isCausallyAfter(other, transaction)),
    );
  }

  /** Unresolved contents that other machines wrote concurrently with the current one. */
  listConflictingContents(id: string): string[] {
    return this.#projection.histories.get(id)?.listConflictingContents() ?? [];
  }

  listVisible(): Learning[] {
    return [...this.#projection.histories.keys()].flatMap((id) => this.getVisible(id) ?? []);
  }

  listHeads(): Learning[] {
    return [...this.#projection.histories.keys()].flatMap((id) => this.getHead(id) ?? []);
  }

  /** The learnings that are delivered to agents. */
  listLive(settings: DecaySettings): Learning[] {
    return this.listVisible().filter((learning) => isLive(learning, settings, this.#now));
  }

  /** Oldest first, without those that were undone. */
  listVersions(id: string): readonly LearningVersion[] {
    return this.#projection.histories.get(id)?.versions ?? [];
  }

  /** Every transaction that touched the learning, undone ones and their inverses too. */
  listHistory(id: string): Transaction[] {
    for (const transaction of this.transactions.slice(this.#indexedCount)) {
      for (const changedId of new Set(transaction.body?.changes.map((change) => change.id)))
        this.#transactionsByLearning.getOrInsert(changedId, []).push(transaction);
    }
    this.#indexedCount = this.transactions.length;
    return [...(this.#transactionsByLearning.get(id) ?? [])];
  }

  isPendingActivation({ effective_at }: Transaction): boolean {
    return effective_at !== undefined && effective_at > this.#nowIso;
  }

  findInverse(transaction: Transaction): Transaction | undefined {
    return this.#projection.undoneBy.get(transaction.id);
  }

  /** The transactions that change a learning, and are neither undone nor an undo. */
  listEffectiveTransactions(): Transaction[] {
    return this.transactions.filter(
      (transaction) => !transaction.undoes && !this.findInverse(transaction) && transaction.body?.changes.length,
    );
  }

  /** Undefined while the proposal is pending. */
  getDecision(proposal: string): Decision | undefined {
    return this.getDecisionTransaction(proposal)?.decision;
  }

  getDecisionTransaction(proposal: string): Transaction | undefined {
    return this.#projection.decisions.get(proposal);
  }

  get #projection(): JournalProjection {
    this.#cachedProjection ??= new JournalProjection(this.transactions);
    return this.#cachedProjection;
  }
}
