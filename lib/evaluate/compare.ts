import type { Arm, Regression } from '../domain/eval-record.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import type { Learning } from '../domain/learning.ts';
import { toProposalTarget } from '../domain/proposal.ts';
import type { Store } from '../learnings/store.ts';
import { type EvalTrial, filterExecutedTrials, type TrialRequest, type TrialRunner } from './trial-runner.ts';
import { bisectBatches } from './blame.ts';
import { BudgetExceededError } from './budget.ts';
import { listArms, type EvalPlan } from './plan.ts';
import {
  type ArmFailures,
  confirmRegressedChecks,
  type FailedCheckIds,
  failsCheck,
  RUNS_PER_ARM,
} from './regression.ts';
import type { TaskResult } from './rows.ts';

export interface ArmComparison {
  plan: EvalPlan;
  runner: TrialRunner;
  store: Store;
  task: EvalTask;
  /** The learnings of the treatment arm, including those from the user's store. */
  learnings: Learning[];
}

/** Runs `comparison.task` in every arm, then confirms any suspected regression and traces it to its batches. */
export async function compareArms(comparison: ArmComparison): Promise<Omit<TaskResult, 'dreamed'>> {
  const { plan, runner, task } = comparison;
  const problems: string[] = [];
  // The arms are interleaved, so that a transient API failure affects them equally.
  const runRounds = async (arms: readonly Arm[], roundCount: number, shouldJudge: boolean): Promise<ArmFailures> => {
    for (const arm of Array.from({ length: roundCount }, () => arms).flat()) {
      const { failure, verdict } = await runner.runTrial(createTrialRequest(comparison, arm, shouldJudge));
      if (failure !== null) problems.push(`A ${arm} run did not execute: ${failure}`);
      if (verdict?.score === null) problems.push(`A ${arm} run has no verdict: ${verdict.problem}`);
    }
    const listFailedChecks = (arm: Arm): FailedCheckIds[] =>
      filterExecutedTrials(runner.listTrials(task, arm)).map((trial) => trial.failed_checks);
    return { baseline: listFailedChecks('baseline'), treatment: listFailedChecks('treatment') };
  };

  const initialFailures = await runRounds(listArms(plan), plan.runs, true);
  const rerunArms = (): Promise<ArmFailures> => runRounds(['baseline', 'treatment'], RUNS_PER_ARM, false);
  const checks = plan.runs >= RUNS_PER_ARM ? await confirmRegressedChecks(initialFailures, rerunArms) : [];
  return {
    regression: checks.length > 0 ? await traceRegression(comparison, checks) : null,
    error: problems[0] ?? null,
  };
}

function createTrialRequest({ task, learnings }: ArmComparison, arm: Arm, shouldJudge: boolean): TrialRequest {
  const activeContents = learnings.filter(({ status }) => status === 'active').map(({ content }) => content);
  const facts = arm === 'full_context' ? (task.full_context_facts ?? activeContents) : [];
  return { task, arm, shouldJudge, facts, learnings: arm === 'treatment' ? learnings : [] };
}

async function traceRegression(
  { runner, store, task, learnings }: ArmComparison,
  checks: string[],
): Promise<Regression> {
  const hasRegressed = (trial: EvalTrial): boolean => checks.some((check) => failsCheck(trial.failed_checks, check));
  const failedTrials = runner.listTrials(task, 'treatment').filter(hasRegressed);
  const deliveredIds = new Set(failedTrials.flatMap((trial) => trial.delivered));
  const deliveredLearnings = learnings.filter(({ id }) => deliveredIds.has(id) && store.getHead(id));

  const batches = await bisectBatches(store, deliveredLearnings, async (excludedLearnings) => {
    const includedLearnings = learnings.filter((learning) => !excludedLearnings.includes(learning));
    const trials: EvalTrial[] = [];
    try {
      while (trials.length < RUNS_PER_ARM)
        trials.push(
          await runner.runTrial({ task, arm: 'probe', shouldJudge: false, facts: [], learnings: includedLearnings }),
        );
    } catch (error) {
      if (!(error instanceof BudgetExceededError)) throw error;
    }
    return filterExecutedTrials(trials).length < RUNS_PER_ARM
      ? null
      : trials.filter(hasRegressed).length > RUNS_PER_ARM / 2;
  });
  return { checks, learnings: deliveredLearnings.map(toProposalTarget), batches };
}
