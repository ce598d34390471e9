import { countSessionTrials, type TrialCounts } from '../lib/domain/recurrence.ts';
import { computeVerdict } from '../lib/recurrence/verdict.ts';
import { createSeededRandom } from './random.ts';

const BASELINE_OPPORTUNITIES = 60;

export interface OpportunityScenario {
  /** The probability of a violation, without and with the check. */
  baselineRate: number;
  exposedRate: number;
  /** The correlation between two opportunities of one session, from 0 to 1. At 1 they have the same outcome. */
  correlation: number;
  /** The mean of the geometric distribution of opportunities per session. */
  meanSessionLength: number;
  /** The verdict is computed after each of this many exposed opportunities. */
  opportunityCount: number;
}

/** Returns the fraction of `runCount` runs in which the verdict is `working` at any time. */
export function simulateOpportunities(scenario: OpportunityScenario, runCount: number, seed: number): number {
  const random = createSeededRandom(seed);
  let workingCount = 0;
  for (let runIndex = 0; runIndex < runCount; runIndex++) {
    const baselineStates = generateSessions(scenario.baselineRate, scenario, random);
    const baseline = countSessionTrials(baselineStates.drop(BASELINE_OPPORTUNITIES - 1).next().value ?? []);
    const isWorking = generateSessions(scenario.exposedRate, scenario, random)
      .take(scenario.opportunityCount)
      .some((sessions) => computeVerdict({ baseline, origin: 0, exposed: countSessionTrials(sessions) }) === 'working');
    workingCount += Number(isWorking);
  }
  return workingCount / runCount;
}

/**
 * Yields all sessions so far after each opportunity. With probability sqrt(`correlation`) an opportunity repeats an
 * outcome that is drawn once per session. This is deliberately not the beta-binomial model that the verdict assumes.
 */
function* generateSessions(
  rate: number,
  { correlation, meanSessionLength }: OpportunityScenario,
  random: () => number,
): Generator<TrialCounts[], undefined> {
  const sessions: TrialCounts[] = [];
  for (;;) {
    const session = { trials: 0, violations: 0 };
    const sharedOutcome = random() < rate;
    sessions.push(session);
    do {
      session.trials += 1;
      session.violations += Number(random() < Math.sqrt(correlation) ? sharedOutcome : random() < rate);
      yield sessions;
    } while (random() >= 1 / meanSessionLength);
  }
}
