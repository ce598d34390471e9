import { sumValues } from '../base/collections.ts';
import type { Run } from '../domain/run.ts';
import { getRunResult, type RunResult } from '../domain/run-result.ts';
import { NO_COST, type RunCost } from '../model/spend.ts';

/** The step that must have ended for each count to be known. */
const STEPS_BY_COUNT = {
  sessions: 'mine',
  evidence: 'mine',
  evidence_analysed: 'analyze',
  proposals: 'analyze',
  applied: 'integrate',
} as const;
export type FunnelStage = keyof typeof STEPS_BY_COUNT;

export interface RunSummary extends Run {
  result: RunResult;
  /** Null if the spend ledger has no entry for a run that used a model. */
  cost: RunCost | null;
  /** Totals over all steps. A stage that the run did not reach is null. */
  funnel: Record<FunnelStage, number | null>;
}

export function summarizeRun(run: Run, runCosts: Record<string, RunCost>): RunSummary {
  const funnelEntries = Object.entries(STEPS_BY_COUNT).map(([key, stepName]) => {
    const total = sumValues(run.steps.map(({ counts }) => counts[key] ?? 0));
    return [key, total > 0 || run.steps.some(({ name }) => name === stepName) ? total : null];
  });
  const hasUsedModel = run.steps.some(({ prompts = {} }) => Object.keys(prompts).length > 0);
  return {
    ...run,
    result: getRunResult(run),
    cost: runCosts[run.id] ?? (hasUsedModel ? null : NO_COST),
    funnel: Object.fromEntries(funnelEntries) as RunSummary['funnel'],
  };
}
