import { UTCDateMini } from '@date-fns/utc/date/mini';
import { addDays } from 'date-fns/addDays';
import { getDaysSince } from '../base/clock.ts';
import type { Config } from '../domain/config.ts';
import type { Health } from '../domain/health.ts';
import type { Anomaly, Transaction } from '../domain/transaction.ts';
import type { StoreWriter } from './transact.ts';
import type { Store } from './store.ts';
import { canUndo, undoTransactions } from './undo.ts';

/** The state is derived from the journal, so that no crash or lost file can reset it. */
export function getBreakerState(store: Store, config: Config): Health['breaker'] {
  const recentTransactions = listSinceLastResume(store);
  const suspension = recentTransactions.find(({ op }) => op === 'suspend');
  if (!suspension) return { suspended: false, since: null, resume_due: null };
  const lastAnomalyTime = new UTCDateMini((recentTransactions.findLast(({ anomaly }) => anomaly) ?? suspension).at);
  const resumeTime = addDays(lastAnomalyTime, config.optimistic_integration.circuit_breaker_auto_resume_nights);
  return { suspended: true, since: suspension.at, resume_due: resumeTime.toISOString() };
}

/**
 * Records `anomaly` once per `key`, reverts its `batches`, and suspends integration at `circuit_breaker_max_anomalies`.
 * Infrastructure errors are not anomalies: they pause only their own run.
 */
export function raiseAnomaly(writer: StoreWriter, anomaly: Anomaly, config: Config, project?: string): boolean {
  const { store, now } = writer;
  if (store.transactions.some((transaction) => transaction.anomaly?.key === anomaly.key)) return false;
  writer.record({ actor: 'auto', op: 'anomaly', anomaly, project });
  revertBatches(writer, anomaly);
  const settings = config.optimistic_integration;
  const anomaliesInWindow = listSinceLastResume(store).filter(
    (transaction) => transaction.anomaly && getDaysSince(transaction.at, now) < settings.circuit_breaker_window_nights,
  );
  if (anomaliesInWindow.length >= settings.circuit_breaker_max_anomalies && !getBreakerState(store, config).suspended) {
    writer.record({ actor: 'auto', op: 'suspend' });
  }
  return true;
}

// Skips a transaction that a later change depends on, such as an edit by the user.
function revertBatches(writer: StoreWriter, { batches, reason }: Anomaly): void {
  const options = { op: 'revert', actor: 'auto', note: reason } as const;
  const transactions = writer.store
    .listEffectiveTransactions()
    .filter(({ actor, batch }) => actor === 'auto' && batches.includes(batch ?? ''));
  for (const transaction of transactions.toReversed()) {
    if (!writer.store.findInverse(transaction) && canUndo(writer.store, [transaction], options))
      undoTransactions(writer, [transaction], options);
  }
}

function listSinceLastResume({ transactions }: Store): Transaction[] {
  return transactions.slice(transactions.findLastIndex(({ op }) => op === 'resume') + 1);
}
