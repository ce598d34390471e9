import type { Outcome, Problem, Run } from './run.ts';

const CAP_CODES = ['daily_cap_reached', 'budget_paused'];

/** `capped` stopped at a spend cap. `warning` ended with a yellow problem of another kind. */
export type RunResult = Run['state'] | 'skipped' | 'capped' | 'warning';

export const RUN_RESULT_LABELS: Record<RunResult, string> = {
  running: 'running',
  completed: 'completed',
  failed: 'failed',
  aborted: 'stopped',
  interrupted: 'interrupted',
  skipped: 'skipped',
  capped: 'stopped at the cap',
  warning: 'ended with a warning',
};

/** Derives a result from `state` and `problems`, so that a run, its step and its consolidation record agree. */
export function getResult({ state, problems }: { state: RunResult; problems: readonly Problem[] }): RunResult {
  if ((state !== 'completed' && state !== 'failed') || problems.length === 0) return state;
  if (state === 'failed' && problems.some(({ severity }) => severity === 'red')) return 'failed';
  return problems.some(({ code }) => CAP_CODES.includes(code)) ? 'capped' : 'warning';
}

export function getRunResult({ state, steps }: Pick<Run, 'state' | 'steps'>): RunResult {
  return getResult({ state, problems: steps.flatMap(({ problems }) => problems) });
}

export function getStepResult({ status, reason, problems }: Outcome): RunResult {
  return reason === 'aborted' ? reason : getResult({ state: status === 'ok' ? 'completed' : status, problems });
}
