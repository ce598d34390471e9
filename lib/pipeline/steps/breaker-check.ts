import { formatUtcDay } from '../../base/clock.ts';
import { getConfirmedTime } from '../../journal/clock-readings.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';
import { getBreakerState } from '../../learnings/breaker.ts';
import { runTransaction } from '../../learnings/transact.ts';

export function executeStep(context: StepContext): Outcome {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  if (context.config.optimistic_integration.enabled !== 'active') return createSkippedOutcome('not_active');
  return runTransaction(context, ({ store, now, record }) => {
    const { resume_due } = getBreakerState(store, context.config);
    if (resume_due === null) return createSuccessOutcome();
    // Compares days, since the start time of a nightly run varies.
    if (formatUtcDay(getConfirmedTime(context.home, now)) < formatUtcDay(resume_due))
      return createSuccessOutcome({ notes: [`Suspended until ${formatUtcDay(resume_due)}.`] });
    record({ actor: 'auto', op: 'resume' });
    return createSuccessOutcome({ counts: { resumed: 1 } });
  });
}
