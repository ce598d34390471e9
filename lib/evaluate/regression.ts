import { sumValues } from '../base/collections.ts';

/** The number of runs per arm that the gate requires, and that each rerun adds. */
export const RUNS_PER_ARM = 3;
const MAX_RERUNS = 3;
// Low because of multiple comparisons: every check of every task is tested after each rerun. See eval/simulate-gate.ts.
const MAX_P_VALUE = 0.0012;
const MIN_FAILURE_RATE_DIFFERENCE = 0.5;
const ANY_CHECK_ID = '*';

/** The ids of the checks that one run failed. */
export type FailedCheckIds = readonly string[];
export interface ArmFailures {
  baseline: readonly FailedCheckIds[];
  treatment: readonly FailedCheckIds[];
}

export function failsCheck(failedChecks: FailedCheckIds, check: string): boolean {
  return check === ANY_CHECK_ID ? failedChecks.length > 0 : failedChecks.includes(check);
}

/**
 * Returns the ids of the checks that the learnings break; `*` means any check of the task. A check is suspected when
 * two thirds of the baseline runs pass it and two thirds of the treatment runs fail it. `rerunArms` then adds runs to
 * both arms and returns all runs, until the p-value is at most `MAX_P_VALUE` or the failure rates differ by less than
 * `MIN_FAILURE_RATE_DIFFERENCE`.
 */
export async function confirmRegressedChecks(
  initialFailures: ArmFailures,
  rerunArms: () => Promise<ArmFailures>,
): Promise<string[]> {
  let suspects = [...new Set(initialFailures.treatment.flat()), ANY_CHECK_ID].filter(
    (check) =>
      computeFailureRate(initialFailures.baseline, check) <= 1 / 3 &&
      computeFailureRate(initialFailures.treatment, check) >= 2 / 3,
  );
  for (let round = 0; round < MAX_RERUNS && suspects.length > 0; round++) {
    const arms = await rerunArms();
    const confirmed = suspects.filter((check) => computePValue(arms, check) <= MAX_P_VALUE);
    if (confirmed.length > 0) return confirmed.length > 1 ? confirmed.filter((id) => id !== ANY_CHECK_ID) : confirmed;
    suspects = suspects.filter(
      (check) =>
        computeFailureRate(arms.treatment, check) - computeFailureRate(arms.baseline, check) >=
        MIN_FAILURE_RATE_DIFFERENCE - 1e-9,
    );
  }
  return [];
}

function computeFailureRate(runs: readonly FailedCheckIds[], check: string): number {
  return countFailures(runs, check) / runs.length;
}

function countFailures(runs: readonly FailedCheckIds[], check: string): number {
  return runs.filter((failedChecks) => failsCheck(failedChecks, check)).length;
}

/** One-sided Fisher's exact test: the probability of at least this many `treatment` failures if the arms are equal. */
function computePValue({ baseline, treatment }: ArmFailures, check: string): number {
  const [baselineFailureCount, treatmentFailureCount] = [
    countFailures(baseline, check),
    countFailures(treatment, check),
  ];
  const combinations = Array.from(
    { length: baselineFailureCount + 1 },
    (_, offset) =>
      countCombinations(treatment.length, treatmentFailureCount + offset) *
      countCombinations(baseline.length, baselineFailureCount - offset),
  );
  return (
    sumValues(combinations) /
    countCombinations(baseline.length + treatment.length, baselineFailureCount + treatmentFailureCount)
  );
}

function countCombinations(setSize: number, subsetSize: number): number {
  let combinations = 1;
  for (let index = 0; index < subsetSize; index++) combinations *= (setSize - index) / (index + 1);
  return combinations;
}
