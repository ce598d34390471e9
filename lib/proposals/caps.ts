import { UTCDateMini } from '@date-fns/utc/date/mini';
import { differenceInCalendarDays } from 'date-fns/differenceInCalendarDays';
import { sumValues } from '../base/collections.ts';
import { getBatchDay } from '../domain/batch.ts';
import type { Config } from '../domain/config.ts';
import type { Proposal } from '../domain/proposal.ts';
import type { Change, Transaction } from '../domain/transaction.ts';
import type { Store } from '../learnings/store.ts';
import { computeSimilarity } from '../text/similarity.ts';
import type { Learning } from '../domain/learning.ts';
import { computeChanges } from './applier.ts';
import { isStatedTransaction, isUserStatement } from './statements.ts';

// Below this similarity to its successor, a text counts as evicted instead of rewritten.
const MIN_REWRITE_SIMILARITY = 0.2;

export type CapViolation = 'cap_exceeded' | 'stated_cap_exceeded' | 'rolling_add_rate_exceeded';

/**
 * The remaining change quota of `project` on `day`. It is computed from the journal, so a second pipeline run on the
 * same day does not double the caps.
 */
export class ChangeQuota {
  #remainingStatedAdds: number;
  #remainingAdds: number;
  #remainingWindowAdds: number;
  #remainingEvictions: number;
  #remainingEvictionsByFraction: number;

  constructor(store: Store, project: string, day: string, settings: Config['optimistic_integration']) {
    const applied = store.transactions.filter(
      ({ actor, decision, body }) => actor === 'auto' && decision?.fate === 'applied' && body?.project === project,
    );
    const listAppliedWithin = (dayCount: number): Transaction[] =>
      applied.filter(
        ({ batch }) => Math.abs(differenceInCalendarDays(new UTCDateMini(day), getBatchDay(batch ?? ''))) < dayCount,
      );
    const getChanges = ({ body }: Transaction): Change[] => body?.changes ?? [];
    const todayTransactions = listAppliedWithin(1);
    const todayChanges = todayTransactions.filter((transaction) => !isStatedTransaction(transaction)).map(getChanges);
    const windowTransactions = listAppliedWithin(settings.rolling_add_rate_window_nights).filter(
      (transaction) => transaction.producer !== 'consolidate' && !isStatedTransaction(transaction),
    );
    const evictedCount = sumValues(todayChanges.map(countEvictions));
    // Visible learnings only, so that adds pending activation cannot raise the fractional limit.
    const activeCount = store
      .listVisible()
      .filter((learning) => learning.project === project && learning.status === 'active').length;
    this.#remainingStatedAdds =
      settings.max_stated_per_day -
      todayTransactions.filter((transaction) => transaction.op === 'add' && isStatedTransaction(transaction)).length;
    this.#remainingAdds = settings.max_add_supersede_per_run - sumValues(todayChanges.map(countAdds));
    this.#remainingWindowAdds =
      settings.rolling_add_rate_max - sumValues(windowTransactions.map(getChanges).map(countAdds));
    this.#remainingEvictions = settings.max_eviction_absolute - evictedCount;
    this.#remainingEvictionsByFraction =
      Math.floor(settings.max_eviction_fraction_per_run * activeCount + 1e-9) - evictedCount;
  }

  /** Deducts `proposal`, or returns the cap that it would exceed. */
  consumeProposal(proposal: Proposal, targets: readonly Learning[], now: Date): CapViolation | null {
    return isUserStatement(proposal, targets)
      ? this.#consumeStated(proposal)
      : this.#consumeInferred(proposal, computeChanges(proposal, targets, now));
  }

  /** Deducts a change that the user stated, or returns the cap that it would exceed. A correction has no cap. */
  #consumeStated({ kind }: Proposal): CapViolation | null {
    if (kind !== 'add') return null;
    if (this.#remainingStatedAdds <= 0) return 'stated_cap_exceeded';
    this.#remainingStatedAdds -= 1;
    return null;
  }

  /** Deducts inferred `changes` from the quota, or returns the cap that they would exceed. */
  #consumeInferred({ kind, producer }: Proposal, changes: readonly Change[]): CapViolation | null {
    const addCount = countAdds(changes);
    const evictionCount = countEvictions(changes);
    const windowAddCount = producer === 'consolidate' ? 0 : addCount;
    // A measured verdict is exempt from the fractional limit, which is 0 in a small store.
    const isMeasured = producer === 'recurrence' || (producer === 'local' && kind === 'deprecate');
    const fractionLimit = isMeasured ? Number.POSITIVE_INFINITY : this.#remainingEvictionsByFraction;
    if (addCount > 0 && addCount > this.#remainingAdds) return 'cap_exceeded';
    if (evictionCount > 0 && evictionCount > Math.min(this.#remainingEvictions, fractionLimit)) return 'cap_exceeded';
    if (windowAddCount > 0 && windowAddCount > this.#remainingWindowAdds) return 'rolling_add_rate_exceeded';
    this.#remainingAdds -= addCount;
    this.#remainingWindowAdds -= windowAddCount;
    this.#remainingEvictions -= evictionCount;
    this.#remainingEvictionsByFraction -= evictionCount;
    return null;
  }
}

function countAdds(changes: readonly Change[]): number {
  return changes.filter((change) => change.before === null).length;
}

/** A merge or supersede that discards a text also counts as an eviction. */
function countEvictions(changes: readonly Change[]): number {
  const successor = changes.find((change) => change.before === null)?.after;
  return changes.filter(({ before, after }) => {
    if (!before || !after) return false;
    if (successor) return computeSimilarity(before.content, successor.content) < MIN_REWRITE_SIMILARITY;
    return after.status !== 'active' || after.contradictions > before.contradictions;
  }).length;
}
