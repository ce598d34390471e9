import { deduplicateBy } from '../base/collections.ts';
import type { Context } from '../domain/context.ts';
import type { Delivery } from '../domain/delivery.ts';
import type { Quote } from '../domain/quote.ts';
import type { Transaction } from '../domain/transaction.ts';
import { formatLearningDetails, formatQuote, formatTransactionDetails } from '../reports/listings.ts';
import { readDeliveries } from '../evidence/deliveries.ts';
import { type LearningSummary, summarizeLearning } from '../learnings/listing.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { formatCount } from '../text/display.ts';
import { findLearning } from '../learnings/find-by-id.ts';
import type { LocationScope } from '../domain/location-scope.ts';
import { getDeliveryScope, readBranchStates } from '../projects/branch-states.ts';
import { UNMEASURABLE } from '../domain/recurrence.ts';
import { readCheckLog } from '../evidence/check-log.ts';
import type { ReplaySummary } from '../evidence/check-replay.ts';
import { filterPending, readProposals } from '../proposals/storage.ts';
import { buildCheckRows, type CheckRow } from '../recurrence/check-usage.ts';
import { formatComparison } from '../recurrence/format-rate.ts';
import { readMeasurements } from '../recurrence/measurements.ts';
import {
  buildRecurrenceRows,
  createVerdictFinder,
  type DisplayedVerdict,
  type RecurrenceRow,
} from '../recurrence/summary.ts';
import { CHECK_STATE_LABELS, formatReplay, formatRetainedCheckUsage } from '../reports/check-report.ts';

export interface LearningExplanation {
  learning: LearningSummary;
  scope: LocationScope;
  quotes: Quote[];
  sessions: string[];
  /** Each transaction includes its run, proposal, scores and prompt hash. */
  history: Transaction[];
  deliveries: Delivery[];
  /** Null if it can be measured, but has not been yet. */
  verdict: DisplayedVerdict | null;
  recurrence: RecurrenceRow | null;
  /** Null if it has neither a check nor a guard. The counts cover the retained log. */
  enforcement: CheckRow | null;
  /** Absent where an agent reads the explanation, because the examples can be from other projects. */
  replay?: ReplaySummary | undefined;
}

export function explainLearning(context: Context, id: string, store: Store = openStore(context)): LearningExplanation {
  const learning = findLearning(store, id);
  const { home, config } = context;
  const measurements = readMeasurements(home).filter((measurement) => measurement.learning === learning.id);
  const pending = learning.check ? filterPending(readProposals(home), store) : [];
  return {
    learning: summarizeLearning(learning, store, context.config, context.now()),
    scope: getDeliveryScope(learning, readBranchStates(context.home)),
    quotes: learning.evidence,
    sessions: [...new Set(learning.evidence.map((quote) => quote.session))],
    history: store.listHistory(learning.id),
    deliveries: readDeliveries(context.home).filter(({ learnings }) => learnings.includes(learning.id)),
    verdict: createVerdictFinder(measurements, store)(learning.id),
    recurrence: buildRecurrenceRows(measurements, store, context.now())[0] ?? null,
    enforcement:
      buildCheckRows(store, config, readCheckLog(home), pending).find((row) => row.id === learning.id) ?? null,
  };
}

export function formatExplanation(
  {
    learning,
    scope,
    quotes,
    sessions,
    history,
    deliveries,
    verdict,
    recurrence,
    enforcement,
    replay,
  }: LearningExplanation,
  store: Store,
): string[] {
  const deliveredSessionCount = deduplicateBy(deliveries, (delivery) => delivery.session).length;
  return [
    ...formatLearningDetails(learning, scope),
    '',
    quotes.length > 0
      ? `It rests on ${formatCount(quotes.length, 'quote')} from ${formatCount(sessions.length, 'session')}:`
      : 'It has no quotes.',
    ...quotes.map(formatQuote),
    '',
    ...history.flatMap((transaction) => formatTransactionDetails(transaction, store)),
    '',
    `Delivered to ${formatCount(deliveredSessionCount, 'session')}.`,
    formatMeasurement(verdict, recurrence),
    ...(enforcement
      ? [`Enforcement: ${CHECK_STATE_LABELS[enforcement.state]}; ${formatRetainedCheckUsage(enforcement)}.`]
      : []),
    ...(enforcement?.state === 'waiting' ? ['`dream proposals` shows the proposal to enforce it.'] : []),
    ...(replay ? formatReplay(replay) : []),
  ];
}

function formatMeasurement(verdict: DisplayedVerdict | null, row: RecurrenceRow | null): string {
  if (verdict === UNMEASURABLE) return `It ${UNMEASURABLE}: there is no check or mistake to count.`;
  return row ? formatComparison(row) : 'It is not measured yet in its current form.';
}
