import {
  type ArmFailures,
  confirmRegressedChecks,
  type FailedCheckIds,
  RUNS_PER_ARM,
} from '../lib/evaluate/regression.ts';
import { createSeededRandom } from './random.ts';

export interface GateScenario {
  /** The probability that a run passes a check, in each arm. */
  baselinePassRate: number;
  treatmentPassRate: number;
  taskCount: number;
  /** Checks fail independently, which maximizes the false positive rate. */
  checksPerTask: number;
}

export interface GateRates {
  /** The fraction of evals that would close the gate without reruns. */
  suspectedRate: number;
  /** The fraction of evals that close the gate. */
  closedRate: number;
  extraSessionsPerEval: number;
}

/** Applies `confirmRegressedChecks` to `evalCount` evals of random runs. */
export async function simulateGate(scenario: GateScenario, evalCount: number, seed: number): Promise<GateRates> {
  const random = createSeededRandom(seed);
  const checkIds = Array.from({ length: scenario.checksPerTask }, (_, index) => String(index));
  const simulateRuns = (passRate: number): FailedCheckIds[] =>
    Array.from({ length: RUNS_PER_ARM }, () => checkIds.filter(() => random() >= passRate));
  const appendRuns = ({ baseline, treatment }: ArmFailures): ArmFailures => ({
    baseline: [...baseline, ...simulateRuns(scenario.baselinePassRate)],
    treatment: [...treatment, ...simulateRuns(scenario.treatmentPassRate)],
  });
  const totals = { suspected: 0, closed: 0, reruns: 0 };
  for (let evalIndex = 0; evalIndex < evalCount; evalIndex++) {
    let [rerunCount, isClosed] = [0, false];
    for (let taskIndex = 0; taskIndex < scenario.taskCount; taskIndex++) {
      let arms = appendRuns({ baseline: [], treatment: [] });
      const regressedChecks = await confirmRegressedChecks(arms, async () => {
        rerunCount++;
        arms = appendRuns(arms);
        return arms;
      });
      isClosed ||= regressedChecks.length > 0;
    }
    totals.suspected += Number(rerunCount > 0);
    totals.closed += Number(isClosed);
    totals.reruns += rerunCount;
  }
  return {
    suspectedRate: totals.suspected / evalCount,
    closedRate: totals.closed / evalCount,
    extraSessionsPerEval: (2 * RUNS_PER_ARM * totals.reruns) / evalCount,
  };
}
