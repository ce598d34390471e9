import { runAnalysis } from '../../analyze/run.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';

export async function executeStep(context: StepContext): Promise<Outcome> {
  if (!context.config.enabled) return createSkippedOutcome('disabled');
  if (context.dryRun) return (await import('../analysis-preview.ts')).previewAnalysis(context);
  return runAnalysis(context);
}
