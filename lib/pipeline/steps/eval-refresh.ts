import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';

export async function executeStep(context: StepContext): Promise<Outcome> {
  if (!context.config.optimistic_integration.eval_refresh_enabled) return createSkippedOutcome('eval_off');
  if (context.offline) return createSkippedOutcome('offline');
  const { EVAL_DEPENDENCIES } = await import('../eval-dependencies.ts');
  return (await import('../../evaluate/run-refresh.ts')).refreshEval(context, EVAL_DEPENDENCIES);
}
