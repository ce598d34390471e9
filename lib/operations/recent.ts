import { getDaysSince } from '../base/clock.ts';
import type { Transaction } from '../domain/transaction.ts';
import type { Store } from '../learnings/store.ts';

export const REVIEW_DAYS = 8;

export interface RecentChanges {
  /** Newest first. */
  batches: { batch: string; changes: Transaction[] }[];
  /** Includes the breaker's `suspend` and `resume` transactions. */
  anomalies: Transaction[];
}

export function listRecentChanges(store: Store, now: Date): RecentChanges {
  const recentTransactions = store.transactions.filter(
    (transaction) => getDaysSince(transaction.at, now) <= REVIEW_DAYS || store.isPendingActivation(transaction),
  );
  const integratedTransactions = recentTransactions.filter(
    ({ actor, decision, body }) => actor === 'auto' && decision?.fate === 'applied' && body,
  );
  return {
    batches: [...Map.groupBy(integratedTransactions, ({ batch }) => batch ?? '')]
      .map(([batch, changes]) => ({ batch, changes }))
      .reverse(),
    anomalies: recentTransactions.filter(({ op }) => op === 'anomaly' || op === 'suspend' || op === 'resume'),
  };
}
