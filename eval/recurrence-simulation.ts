import type { RecurrenceVerdict } from '../lib/domain/recurrence.ts';
import { BASELINE_SESSIONS } from '../lib/recurrence/measure.ts';
import { computeVerdict } from '../lib/recurrence/verdict.ts';
import { createSeededRandom } from './random.ts';

const EXPOSED_SESSION_COUNT = 100;

export interface RecurrenceScenario {
  /** The probability of the mistake in a session, without and with the learning. */
  baselineRate: number;
  exposedRate: number;
  /** The learning exists because its mistake occurred in the last two sessions. */
  hasSelectionBias?: boolean;
}

/** Returns the fraction of `runCount` runs that reach each verdict after any session. */
export function simulateRecurrence(
  { baselineRate, exposedRate, hasSelectionBias }: RecurrenceScenario,
  runCount: number,
  seed: number,
): { workingRate: number; notWorkingRate: number } {
  const random = createSeededRandom(seed);
  const origin = hasSelectionBias ? 2 : 0;
  let [workingCount, notWorkingCount] = [0, 0];
  for (let runIndex = 0; runIndex < runCount; runIndex++) {
    let baselineHits = origin;
    for (let sessionIndex = origin; sessionIndex < BASELINE_SESSIONS; sessionIndex++)
      baselineHits += Number(random() < baselineRate);
    const verdicts = new Set<RecurrenceVerdict>();
    for (let sessions = 1, hits = 0; sessions <= EXPOSED_SESSION_COUNT; sessions++) {
      hits += Number(random() < exposedRate);
      verdicts.add(getCachedVerdict(baselineHits, origin, sessions, hits));
    }
    workingCount += Number(verdicts.has('working'));
    notWorkingCount += Number(verdicts.has('not working'));
  }
  return { workingRate: workingCount / runCount, notWorkingRate: notWorkingCount / runCount };
}

const verdictCache = new Map<string, RecurrenceVerdict>();

function getCachedVerdict(baselineHits: number, origin: number, sessions: number, hits: number): RecurrenceVerdict {
  const key = [baselineHits, origin, sessions, hits].join();
  const baseline = { sessions: BASELINE_SESSIONS, hits: baselineHits };
  return verdictCache.getOrInsertComputed(key, () => computeVerdict({ baseline, origin, exposed: { sessions, hits } }));
}
