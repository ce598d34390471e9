import { addDays } from 'date-fns/addDays';
import { differenceInCalendarDays } from 'date-fns/differenceInCalendarDays';
import { startOfDay } from 'date-fns/startOfDay';
import { startOfISOWeek } from 'date-fns/startOfISOWeek';
import { formatLocalDay, getDaysSince } from '../base/clock.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Learning } from '../domain/learning.ts';
import type { SessionCounts } from '../domain/recurrence.ts';
import { appliesToProject } from '../domain/scope.ts';
import { type Observation, observeTrials } from './observe.ts';
import { isMeasurable } from './measurability.ts';
import type { RecurrenceTrial } from './trials.ts';
import { readSessions } from '../evidence/activity.ts';

const MAX_PERIODS = 52;

export interface TimelinePeriod extends Pick<SessionCounts, 'sessions' | 'hits'> {
  from: string;
  /** The local date of `from`. */
  day: string;
  /** Whether the period starts at or after the learning's `created_at`. */
  after: boolean;
}

export interface RecurrenceTimeline {
  /** False if the learning has nothing by which to detect its mistake. */
  measurable: boolean;
  period_days: number;
  /** The learning's `created_at`, in periods from the start of the first. It may lie outside `periods`. */
  learned_position: number;
  /** Oldest first, including empty periods. */
  periods: TimelinePeriod[];
}

/**
 * Counts the project's sessions per local calendar day or week, and those in which the mistake of `learning` occurred. With a check,
 * only the sessions to which it applied count.
 */
export function buildRecurrenceTimeline(home: HomePaths, learning: Learning, now: Date): RecurrenceTimeline {
  const measurable = isMeasurable(learning);
  const observations = measurable ? observeAllSessions(home, learning, now) : [];
  const startTimes = observations.map(({ session }) => session.started_at).sort();
  const spanDays = differenceInCalendarDays(startTimes.at(-1) ?? now, startTimes[0] ?? now);
  const period_days = spanDays < MAX_PERIODS ? 1 : 7;
  // Period 0 contains `created_at`.
  const origin = (period_days === 1 ? startOfDay : startOfISOWeek)(learning.created_at);
  const observationsByPeriod = Map.groupBy(observations, ({ session }) =>
    Math.floor(differenceInCalendarDays(session.started_at, origin) / period_days),
  );
  const lastIndex = Math.max(...observationsByPeriod.keys());
  const firstIndex = Math.max(Math.min(...observationsByPeriod.keys()), lastIndex - MAX_PERIODS + 1);
  const periods = Array.from({ length: observations.length > 0 ? lastIndex - firstIndex + 1 : 0 }, (_, offset) => {
    const index = firstIndex + offset;
    const periodObservations = observationsByPeriod.get(index) ?? [];
    const from = addDays(origin, index * period_days).toISOString();
    return {
      from,
      day: formatLocalDay(from),
      after: from >= learning.created_at,
      sessions: periodObservations.length,
      hits: periodObservations.filter(({ violations }) => violations > 0).length,
    };
  });
  const learned_position = periods[0] ? getDaysSince(periods[0].from, new Date(learning.created_at)) / period_days : 0;
  return { measurable, period_days, learned_position, periods };
}

function observeAllSessions(home: HomePaths, learning: Learning, now: Date): Observation[] {
  const earlier = readSessions(home).filter(({ project }) => appliesToProject(learning.project, project));
  const trial: RecurrenceTrial = {
    learning,
    basis: learning.check ? 'check' : 'start',
    matchers: '',
    previous: undefined,
    exposed: [],
    earlier,
    exposureTimes: new Map(),
  };
  return observeTrials(home, [trial], now).get(trial) ?? [];
}
