import { UTCDateMini } from '@date-fns/utc/date/mini';
import { subDays } from 'date-fns/subDays';
import { countSessions } from '../domain/quote.ts';
import { type Baseline, countSessionTrials, type Measurement } from '../domain/recurrence.ts';
import type { Observation } from './observe.ts';
import type { RecurrenceTrial } from './trials.ts';
import { computeVerdict } from './verdict.ts';

export const BASELINE_SESSIONS = 60;
// A learning originates from the second occurrence of a mistake, or from a single user statement.
const MAX_ORIGIN_SESSIONS = 2;
// A session can be resumed, and the mistake can occur after that.
const SETTLES_AFTER_DAYS = 14;

export function measureRecurrence(
  trial: RecurrenceTrial,
  observations: readonly Observation[],
  now: Date,
): Measurement {
  const { learning, basis, matchers, since, previous } = trial;
  const { baseline, origin, unbiased_baseline } =
    previous ?? countBaseline(trial, observations.filter(({ exposed }) => !exposed).slice(-BASELINE_SESSIONS));

  const unsettled = observations.filter(({ exposed }) => exposed);
  const cutoff = subDays(new UTCDateMini(now), SETTLES_AFTER_DAYS).toISOString();
  const through = getLatestTime([cutoff, previous?.settled.through]) ?? cutoff;
  const counts = {
    baseline,
    origin,
    ...(unbiased_baseline && { unbiased_baseline }),
    exposed: countSessionTrials(unsettled, previous?.settled),
  };
  return {
    learning: learning.id,
    matchers,
    ...(since && { since }),
    basis,
    ...counts,
    settled: {
      ...countSessionTrials(
        unsettled.filter(({ session }) => session.started_at <= through),
        previous?.settled,
      ),
      through,
    },
    verdict: computeVerdict(counts),
    last_hit_at: getLatestTime([
      previous?.last_hit_at,
      ...observations.filter(({ violations }) => violations > 0).map(({ session }) => session.last_at),
    ]),
    last_exposed_at: getLatestTime([previous?.last_exposed_at, ...unsettled.map(({ session }) => session.started_at)]),
  };
}

/** The latest hits are taken to be the origin, of the learning or of the change that started the comparison. */
function countBaseline({ learning, since }: RecurrenceTrial, observations: readonly Observation[]): Baseline {
  const citedSessionCount = since ? 0 : countSessions(learning.evidence.filter(({ at }) => at <= learning.created_at));
  const originObservations = observations
    .filter(({ violations }) => violations > 0)
    .slice(-Math.min(citedSessionCount || MAX_ORIGIN_SESSIONS, MAX_ORIGIN_SESSIONS));
  const baseline = countSessionTrials(observations);
  const unbiased = observations.filter((observation) => !originObservations.includes(observation));
  return {
    baseline,
    origin: originObservations.length,
    ...(baseline.histogram && { unbiased_baseline: countSessionTrials(unbiased) }),
  };
}

function getLatestTime(times: readonly (string | null | undefined)[]): string | null {
  return (
    times
      .flatMap((time) => time ?? [])
      .sort()
      .at(-1) ?? null
  );
}
