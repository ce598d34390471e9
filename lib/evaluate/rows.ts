import { sumValues } from '../base/collections.ts';
import type { Arm, ArmSummary, EvalRow } from '../domain/eval-record.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import { type EvalTrial, filterExecutedTrials } from './trial-runner.ts';
import type { EvalPlan } from './plan.ts';

const REGRESSION_DELTA = -1;
const UPLIFT_DELTA = 1.5;
const MIN_FULL_CONTEXT_DELTA = -0.5;
const REDUNDANT_BASELINE_SCORE = 8.5;
const GAP_SCORE_THRESHOLD = 5;

export type TaskResult = Pick<EvalRow, 'regression' | 'dreamed' | 'error'>;
type ArmScores = Pick<EvalRow, 'baseline' | 'treatment' | 'full_context' | 'delta'>;

export function createEvalRow(
  { suite }: EvalPlan,
  task: EvalTask,
  trials: readonly EvalTrial[],
  taskResult: TaskResult,
): EvalRow {
  const summarizeArm = (arm: Arm): ArmSummary => summarizeTrials(trials.filter((trial) => trial.arm === arm));
  const [baseline, treatment] = [summarizeArm('baseline'), summarizeArm('treatment')];
  const full_context = suite === 'full' ? summarizeArm('full_context') : null;
  const scores = { baseline, treatment, full_context, delta: computeScoreDelta(treatment, baseline) };
  const bucket = taskResult.regression ? 'regression' : taskResult.error ? 'error' : classifyScores(scores);
  const delivered = [...new Set(trials.flatMap((trial) => trial.delivered))];
  return { task: task.id, kind: task.kind, bucket, ...scores, delivered, ...taskResult };
}

export function classifyScores({ baseline, treatment, full_context, delta }: ArmScores): EvalRow['bucket'] {
  if (delta === null) return 'error';
  if (!full_context) return delta >= UPLIFT_DELTA ? 'uplift' : delta <= REGRESSION_DELTA ? 'inconclusive' : 'neutral';
  if (delta <= REGRESSION_DELTA) return 'regression';
  if (delta >= UPLIFT_DELTA && outperformsFullContext(treatment, full_context)) return 'high_value';
  if ((baseline.mean_score ?? 0) >= REDUNDANT_BASELINE_SCORE && Math.abs(delta) <= -REGRESSION_DELTA)
    return 'redundant';
  return Math.max(baseline.mean_score ?? 0, treatment.mean_score ?? 0) < GAP_SCORE_THRESHOLD ? 'gap' : 'inconclusive';
}

function outperformsFullContext(treatment: ArmSummary, fullContext: ArmSummary): boolean {
  const delta = computeScoreDelta(treatment, fullContext) ?? Number.NEGATIVE_INFINITY;
  const isCheaper = 2 * (treatment.mean_input_tokens ?? 0) < (fullContext.mean_input_tokens ?? 0);
  return delta > 0 || (delta >= MIN_FULL_CONTEXT_DELTA && isCheaper);
}

function summarizeTrials(trials: readonly EvalTrial[]): ArmSummary {
  const executedTrials = filterExecutedTrials(trials);
  return {
    runs: executedTrials.length,
    not_executed: trials.length - executedTrials.length,
    passed: executedTrials.filter(({ failed_checks }) => failed_checks.length === 0).length,
    mean_score: computeMean(executedTrials.flatMap(({ score }) => score ?? [])),
    mean_input_tokens: computeMean(executedTrials.map(({ input_tokens }) => input_tokens)),
    mean_turns: computeMean(executedTrials.map(({ turns }) => turns)),
  };
}

function computeScoreDelta(arm: ArmSummary, referenceArm: ArmSummary): number | null {
  return arm.mean_score === null || referenceArm.mean_score === null
    ? null
    : roundToHundredths(arm.mean_score - referenceArm.mean_score);
}

function computeMean(values: readonly number[]): number | null {
  return values.length === 0 ? null : roundToHundredths(sumValues(values) / values.length);
}

function roundToHundredths(value: number): number {
  return Number(value.toFixed(2));
}
