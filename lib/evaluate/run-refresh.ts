import { countBy } from '../base/collections.ts';
import type { StepContext } from '../domain/context.ts';
import type { EvalRecord } from '../domain/eval-record.ts';
import { createFailedOutcome, createSkippedOutcome, createSuccessOutcome } from '../domain/outcome.ts';
import type { Outcome, Problem } from '../domain/run.ts';
import { estimateEval } from './costs.ts';
import { planEval } from './plan.ts';
import { getRefreshSkipReason } from './refresh.ts';
import type { EvalDependencies } from './dependencies.ts';
import { runEval } from './run.ts';
import { isGateBinding, loadGateInputs, revertBlamedBatches } from './gate-state.ts';

const RAISE_CAP_FIX = 'Raise it with `dream config set optimistic_integration.eval_refresh_cost_cap_usd <dollars>`.';

/** Runs the smoke suite if the last results are too old, or precede too many automatic writes, for an open gate. */
export async function refreshEval(context: StepContext, dependencies: EvalDependencies): Promise<Outcome> {
  const { config, dryRun } = context;
  // A manual `dream eval` may have blamed a batch since the last nightly run. Revert it before paying for another eval.
  if (!dryRun && isGateBinding(context)) revertBlamedBatches(context);
  const gateInputs = loadGateInputs(context);
  const skipReason = getRefreshSkipReason(gateInputs);
  if (skipReason) {
    const latestEval = gateInputs.records.findLast((record) => record.counts_for_gate);
    return createSkippedOutcome(skipReason, {
      problems: skipReason === 'retry_later' ? getBudgetProblems(latestEval) : [],
    });
  }
  const plan = planEval(
    context,
    {},
    { usd: config.optimistic_integration.eval_refresh_cost_cap_usd, fix: RAISE_CAP_FIX },
    null,
  );
  if (dryRun)
    return createSkippedOutcome('dry_run', {
      notes: [dependencies.formatEstimate(estimateEval(config, plan), plan.cap.usd)],
    });

  const record = await runEval(context, plan, {
    ...dependencies,
    signal: new AbortController().signal,
    progress: (message) => context.progress(message),
  });
  const details = { counts: countBy(record.rows, ({ bucket }) => bucket), prompts: record.prompts };
  if (record.status === 'budget_abort')
    return createSkippedOutcome('eval_budget_abort', { ...details, problems: getBudgetProblems(record) });
  return record.failure ? createFailedOutcome(record.failure, details) : createSuccessOutcome(details);
}

function getBudgetProblems(record: EvalRecord | undefined): Problem[] {
  return record?.status === 'budget_abort' && record.failure ? [{ ...record.failure, severity: 'yellow' }] : [];
}
