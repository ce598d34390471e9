import type { Learning } from '../domain/learning.ts';
import type { Change, Transaction } from '../domain/transaction.ts';
import { mergeChange, mergeDuplicateCreation } from './merge.ts';

/** The state of a learning after one transaction. */
export interface LearningVersion {
  transaction: Transaction;
  change: Change;
  learning: Learning;
}

/** The changes of one learning that are not undone. */
export class VersionHistory {
  readonly versions: LearningVersion[] = [];
  /** The contents that no later change has replaced. There are several only after concurrent edits. */
  #contents: string[] = [];
  /** Changes to a learning that does not exist: another machine vetoed it, or erased it and recreates it later. */
  #orphanChanges: Omit<LearningVersion, 'learning'>[] = [];

  add(transaction: Transaction, change: Change): void {
    const { before, after } = change;
    if (!after) return;
    const first = this.versions[0]?.learning;
    const head = this.versions.at(-1)?.learning;
    if (before && !head) {
      this.#orphanChanges.push({ transaction, change });
      return;
    }
    const learning =
      head && first ? (before ? mergeChange(head, before, after) : mergeDuplicateCreation(head, first, after)) : after;
    this.versions.push({ transaction, change, learning });
    const settles = transaction.body?.settles;
    if (!head) this.#contents = [after.content];
    else if (settles || after.content !== (before ?? first)?.content) {
      const replaced = [after.content, before?.content, ...(settles ?? [])];
      this.#contents = [...this.#contents.filter((content) => !replaced.includes(content)), after.content];
    }
    if (!head) for (const orphan of this.#orphanChanges.splice(0)) this.add(orphan.transaction, orphan.change);
  }

  listConflictingContents(): string[] {
    return this.#contents.filter((content) => content !== this.versions.at(-1)?.learning.content);
  }

  /** The latest version, computed without the transactions in `excluded`. */
  computeWithout(excluded: readonly Transaction[]): Learning | undefined {
    const history = new VersionHistory();
    for (const { transaction, change } of this.versions)
      if (!excluded.includes(transaction)) history.add(transaction, change);
    return history.versions.at(-1)?.learning;
  }
}
