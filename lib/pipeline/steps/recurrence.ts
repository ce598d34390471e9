import type { StepContext } from '../../domain/context.ts';
import type { Outcome } from '../../domain/run.ts';
import { integratePending } from '../../integrate/pending.ts';
import { runRecurrence } from '../../recurrence/run.ts';

export function executeStep(context: StepContext): Outcome {
  return runRecurrence(context, () => integratePending(context, ({ producer }) => producer === 'recurrence'));
}
