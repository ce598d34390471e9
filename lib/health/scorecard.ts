import { UTCDateMini } from '@date-fns/utc/date/mini';
import { subDays } from 'date-fns/subDays';
import { formatUtcDay } from '../base/clock.ts';
import { type Counts, countBy, deduplicateBy } from '../base/collections.ts';
import { computeEffectiveConfidence } from '../domain/confidence.ts';
import type { Context } from '../domain/context.ts';
import { isEnforcementChange } from '../domain/proposal.ts';
import type { Learning } from '../domain/learning.ts';
import { UNMEASURABLE } from '../domain/recurrence.ts';
import type { Transaction } from '../domain/transaction.ts';
import { getBreakerState } from '../learnings/breaker.ts';
import { readDeliveries } from '../evidence/deliveries.ts';
import { readCheckLog } from '../evidence/check-log.ts';
import { buildCheckRows, type CheckRow, type CheckUsage, countCheckUsage } from '../recurrence/check-usage.ts';
import { readMeasurements } from '../recurrence/measurements.ts';
import { filterPending, readProposals } from '../proposals/storage.ts';
import { readShadowLog, type ShadowCounts, countShadowDecisions } from '../proposals/shadow-log.ts';
import { openStore } from '../learnings/store.ts';
import {
  type RecurrenceSummary,
  summarizeRecurrence,
  type RecurrenceRow,
  buildRecurrenceRows,
  createVerdictFinder,
} from '../recurrence/summary.ts';

const MAX_TOP_LEARNINGS = 5;

/** Covers the seven days `from` to `to`, except `recurrence`, `shadow`, `store` and `dwelling`, which are current. */
export interface Scorecard {
  from: string;
  to: string;
  recurrence: {
    headlines: RecurrenceSummary[];
    learnings: RecurrenceRow[];
    /** Live learnings without a row, including `unmeasurable`. */
    unmeasured: number;
    /** Live learnings with nothing to count. */
    unmeasurable: Pick<Learning, 'id' | 'project' | 'content'>[];
    verified: number;
    retired: number;
    spikes: number;
  };
  checks: CheckUsage & { escalated: number; demoted: number; learnings: CheckRow[] };
  captured: { by_type: Counts; by_project: Counts; refined: number };
  injected: { sessions: number; learnings: number; top: { id: string; content: string; sessions: number }[] };
  reused: Counts;
  applied: { proposed: number; by_kind: Counts; not_applied: Counts };
  integration: { by_posture: Counts; dwelling: number; undone: number; breaker_trips: number; suspended: boolean };
  shadow: ShadowCounts | null;
  store: Counts;
}

export function buildScorecard(context: Context, to: string): Scorecard {
  const { home, config } = context;
  const now = context.now();
  const from = formatUtcDay(subDays(new UTCDateMini(to), 6));
  const isInWeek = (time: string): boolean => formatUtcDay(time) >= from && formatUtcDay(time) <= to;
  const store = openStore(context);
  const weekTransactions = store.transactions.filter(({ at }) => isInWeek(at));
  const filterByOperation = (...operations: Transaction['op'][]): Transaction[] =>
    weekTransactions.filter(({ op }) => operations.includes(op));
  const addedLearnings = filterByOperation('add', 'import').flatMap(({ body }) => body?.changes[0]?.after ?? []);
  const appliedTransactions = weekTransactions.filter(({ decision }) => decision?.fate === 'applied');
  const recurrenceTransactions = store.listEffectiveTransactions().filter(({ producer }) => producer === 'recurrence');
  const measurements = readMeasurements(home);
  const recurrenceRows = buildRecurrenceRows(measurements, store, now);
  const findVerdict = createVerdictFinder(measurements, store);
  const liveLearnings = store.listLive(config);
  const proposals = readProposals(home);
  const checkLog = readCheckLog(home).filter(({ at }) => isInWeek(at));
  const measuredIds = new Set(recurrenceRows.map(({ id }) => id));
  const deliveries = readDeliveries(home).filter(({ at }) => isInWeek(at));
  const sessionDeliveries = deduplicateBy(
    deliveries.flatMap(({ session, learnings }) => learnings.map((id) => ({ id, session }))),
    ({ id, session }) => id + session,
  );
  const shadowLog = readShadowLog(home);

  return {
    from,
    to,
    recurrence: {
      headlines: summarizeRecurrence(recurrenceRows),
      learnings: recurrenceRows,
      unmeasured: liveLearnings.filter(({ id }) => !measuredIds.has(id)).length,
      unmeasurable: liveLearnings
        .filter(({ id }) => findVerdict(id) === UNMEASURABLE)
        .map(({ id, project, content }) => ({ id, project, content })),
      verified: recurrenceTransactions.filter(({ op }) => op === 'verify').length,
      retired: recurrenceTransactions.filter(({ op }) => op === 'deprecate').length,
      spikes: store.transactions.filter(({ anomaly }) => anomaly?.reason === 'recurrence_spike').length,
    },
    checks: {
      ...countCheckUsage(checkLog),
      escalated: filterByOperation('enforce').length,
      demoted: filterByOperation('demote').length,
      learnings: buildCheckRows(store, config, checkLog, filterPending(proposals, store)),
    },
    captured: {
      by_type: countBy(addedLearnings, ({ type }) => type),
      by_project: countBy(addedLearnings, ({ project }) => project),
      refined: filterByOperation('supersede', 'merge', 'edit').length,
    },
    injected: {
      sessions: deduplicateBy(sessionDeliveries, ({ session }) => session).length,
      learnings: sessionDeliveries.length,
      top: Object.entries(countBy(sessionDeliveries, ({ id }) => id))
        .flatMap(([id, sessions]) =>
          store.getHead(id) ? [{ id, content: store.getHead(id)?.content ?? '', sessions }] : [],
        )
        .sort((left, right) => right.sessions - left.sessions)
        .slice(0, MAX_TOP_LEARNINGS),
    },
    reused: countBy(filterByOperation('verify'), ({ producer }) => producer ?? 'by hand'),
    applied: {
      proposed: proposals.filter(({ day }) => isInWeek(day)).length,
      by_kind: countBy(appliedTransactions, ({ op }) => op),
      not_applied: countBy(filterByOperation('decide'), ({ decision }) => decision?.reason ?? ''),
    },
    integration: {
      by_posture: countBy(
        appliedTransactions.filter(({ actor }) => actor === 'auto'),
        getPosture,
      ),
      dwelling: store.listEffectiveTransactions().filter((transaction) => store.isPendingActivation(transaction))
        .length,
      undone: filterByOperation('veto', 'revert').length,
      breaker_trips: filterByOperation('suspend').length,
      suspended: getBreakerState(store, config).suspended,
    },
    shadow: shadowLog.length > 0 ? countShadowDecisions(shadowLog) : null,
    store: countBy(store.listVisible(), (learning) =>
      learning.status === 'active'
        ? getConfidenceBand(computeEffectiveConfidence(learning, config, now))
        : learning.status,
    ),
  };
}

function getPosture({ op }: Transaction): string {
  if (op === 'verify' || isEnforcementChange(op)) return 'optimistic-immediate';
  return op === 'contradict' || op === 'deprecate' ? 'dwell-quarantine' : 'optimistic-dwell';
}

function getConfidenceBand(confidence: number): string {
  return `active at confidence ${confidence >= 7 ? '7 or more' : confidence >= 4 ? '4 to 7' : 'under 4'}`;
}
