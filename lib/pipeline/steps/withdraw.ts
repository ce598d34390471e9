import { discardProposals, withdrawLearnings } from '../../analyze/withdrawal/withdraw.ts';
import { countBy } from '../../base/collections.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';
import { runTransaction } from '../../learnings/transact.ts';
import { filterPending, readProposals } from '../../proposals/storage.ts';

export function executeStep(context: StepContext): Outcome {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  return runTransaction(context, (writer) => {
    const pending = filterPending(readProposals(context.home), writer.store);
    const discarded = discardProposals(writer, pending, context.day);
    const withdrawn = withdrawLearnings(writer, { run: context.run, day: context.day, now: writer.now });
    return createSuccessOutcome({
      counts: {
        withdrawn: withdrawn.length,
        ...countBy(withdrawn, ({ code }) => `withdrawn.${code}`),
        ...countBy(discarded, ({ code }) => `dropped.${code}`),
      },
    });
  });
}
