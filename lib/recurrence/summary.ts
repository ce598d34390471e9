import { getDaysSince } from '../base/clock.ts';
import { sumValues } from '../base/collections.ts';
import type { Learning } from '../domain/learning.ts';
import {
  getHistogram,
  getUnbiasedBaseline,
  type Measurement,
  type SessionCounts,
  type RecurrenceVerdict,
  type TrialCounts,
  UNMEASURABLE,
} from '../domain/recurrence.ts';
import { getOpportunityUnit, type ReplaySummary } from '../evidence/check-replay.ts';
import { estimateCorrelation } from './likelihood.ts';
import { hasCountableMistake } from './measurability.ts';
import { indexMeasurements } from './measurements.ts';
import { getComparisonKey, isCurrentMeasurement } from './trials.ts';
import type { Store } from '../learnings/store.ts';

const DORMANT_DAYS = 45;
const Z_95 = 1.96;

export type DisplayedVerdict = RecurrenceVerdict | typeof UNMEASURABLE;

interface Interval {
  value: number;
  low: number;
  high: number;
}

/** `violations` as a fraction of `trials`, with its 95% Wilson interval. `hits` counts sessions with a violation. */
export interface RateInterval extends Pick<SessionCounts, 'sessions' | 'hits'>, TrialCounts {
  rate: number;
  low: number;
  high: number;
  /** The factor by which the correlation within sessions inflates the variance. */
  design_effect: number;
}

export interface RecurrenceRow extends Pick<Learning, 'id' | 'project' | 'content' | 'status'> {
  origin: 'stated' | 'dreamed';
  verdict: RecurrenceVerdict;
  /** What one trial is. */
  unit: 'session' | ReplaySummary['unit'];
  /** The start of the comparison. */
  since: string;
  before: RateInterval;
  after: RateInterval;
  /** Whether the mistake has not occurred for `DORMANT_DAYS`. For display only. */
  dormant: boolean;
  advice: string | null;
}

export interface RecurrenceSummary {
  origin: RecurrenceRow['origin'];
  learnings: number;
  /** The trials with a learning, counted once for each learning. */
  exposed: number;
  observed: number;
  expected: number;
  /** observed / expected, with a 95% interval that includes the variance of both. Null if nothing was expected. */
  ratio: Interval | null;
  /** 1 - `ratio`. Null unless its whole interval is positive. */
  reduction: Interval | null;
}

/** Sorts rows with a verdict first, then by descending count of exposed sessions. Omits what cannot be measured. */
export function buildRecurrenceRows(measurements: readonly Measurement[], store: Store, now: Date): RecurrenceRow[] {
  const rows = [...indexCurrentMeasurements(measurements, store).values()].flatMap((measurement) => {
    const learning = store.getVisible(measurement.learning);
    return learning && hasCountableMistake(learning, measurement)
      ? [buildRecurrenceRow(learning, measurement, now)]
      : [];
  });
  const rankUndecided = (row: RecurrenceRow): number => Number(row.verdict === 'not enough data');
  return rows.sort(
    (left, right) => rankUndecided(left) - rankUndecided(right) || right.after.sessions - left.after.sessions,
  );
}

/** Returns a function that gives a learning's verdict, or null if it is measurable but not yet measured. */
export function createVerdictFinder(
  measurements: readonly Measurement[],
  store: Store,
): (id: string) => DisplayedVerdict | null {
  const measurementsById = indexCurrentMeasurements(measurements, store);
  return (id) => {
    const [learning, measurement] = [store.getVisible(id) ?? store.getHead(id), measurementsById.get(id)];
    return learning && !hasCountableMistake(learning, measurement) ? UNMEASURABLE : (measurement?.verdict ?? null);
  };
}

export function summarizeRecurrence(rows: readonly RecurrenceRow[]): RecurrenceSummary[] {
  return (['dreamed', 'stated'] as const).map((origin) => {
    const originRows = rows.filter((row) => row.origin === origin && row.before.trials > 0);
    const sumRows = (getValue: (row: RecurrenceRow) => number): number => sumValues(originRows.map(getValue));
    const observed = sumRows(({ after }) => after.violations);
    const expected = sumRows(({ before, after }) => before.rate * after.trials);
    const exposed = sumRows(({ after }) => after.trials);
    const designEffect = sumRows(({ after }) => after.design_effect * after.trials) / exposed;
    const expectedVariance = sumRows(
      ({ before, after }) => before.design_effect * before.violations * (after.trials / before.trials) ** 2,
    );
    const logVariance = designEffect / (observed + 0.5) + expectedVariance / expected ** 2;
    const ratio = expected > 0 ? computeRatio(observed, expected, logVariance) : null;
    const reduction =
      ratio && ratio.high < 1 ? { value: 1 - ratio.value, low: 1 - ratio.high, high: 1 - ratio.low } : null;
    return { origin, learnings: originRows.length, exposed, observed, expected, ratio, reduction };
  });
}

// The counts of a learning that was changed since the last run belong to a finished comparison.
function indexCurrentMeasurements(measurements: readonly Measurement[], store: Store): Map<string, Measurement> {
  return indexMeasurements(
    measurements.filter((measurement) => {
      const learning = store.getVisible(measurement.learning);
      return learning && isCurrentMeasurement(measurement, getComparisonKey(learning, store));
    }),
  );
}

// Computed on the log scale. The continuity correction of 0.5 keeps the interval finite when `observed` is 0.
function computeRatio(observed: number, expected: number, logVariance: number): Interval {
  const ratio = (observed + 0.5) / expected;
  const errorFactor = Math.exp(Z_95 * Math.sqrt(logVariance));
  return { value: observed / expected, low: observed === 0 ? 0 : ratio / errorFactor, high: ratio * errorFactor };
}

export function buildRecurrenceRow(learning: Learning, measurement: Measurement, now: Date): RecurrenceRow {
  const { id, project, content, status, source, created_at, evidence, check } = learning;
  const occurrenceTimes = [created_at, measurement.last_hit_at ?? created_at, ...evidence.map(({ at }) => at)];
  return {
    id,
    project,
    content,
    status,
    origin: source === 'user-stated' ? 'stated' : 'dreamed',
    verdict: measurement.verdict,
    unit: check ? getOpportunityUnit(check) : 'session',
    since: measurement.since ?? created_at,
    before: computeRateInterval(getUnbiasedBaseline(measurement)),
    after: computeRateInterval(measurement.exposed),
    dormant: occurrenceTimes.every((at) => getDaysSince(at, now) >= DORMANT_DAYS),
    advice: status === 'active' && measurement.verdict === 'not working' ? formatAdvice(learning) : null,
  };
}

function formatAdvice({ id, check, trigger, guard }: Learning): string {
  const rewording = `Reword it with \`dream edit ${id} <text>\``;
  if (check) return `${rewording}; \`dream why ${id}\` shows its violations.`;
  return `${rewording}, or enforce it with \`dream edit ${id} ${trigger && !guard ? '--guard on' : '--check <json>'}\`.`;
}

function computeRateInterval(counts: SessionCounts): RateInterval {
  const { sessions, hits, histogram } = counts;
  const sumOverSessions = (getValue: (session: TrialCounts) => number): number =>
    sumValues(getHistogram(counts).map((bin) => bin.sessions * getValue(bin)));
  const trials = sumOverSessions((session) => session.trials);
  const violations = sumOverSessions((session) => session.violations);
  const design_effect = histogram
    ? 1 + estimateCorrelation(counts) * (sumOverSessions((session) => session.trials ** 2) / trials - 1)
    : 1;
  const zSquared = Z_95 ** 2;
  const rate = trials === 0 ? 0 : violations / trials;
  const sampleSize = trials / design_effect;
  const center = (rate * sampleSize + zSquared / 2) / (sampleSize + zSquared);
  const halfWidth = (Z_95 * Math.sqrt(sampleSize * rate * (1 - rate) + zSquared / 4)) / (sampleSize + zSquared);
  const [low, high] = [Math.max(0, center - halfWidth), Math.min(1, center + halfWidth)];
  return { sessions, hits, trials, violations, rate, low, high, design_effect };
}
