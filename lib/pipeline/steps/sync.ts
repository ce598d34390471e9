import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';
import { readSavedRemote } from '../../sync/remote.ts';

export async function executeStep(context: StepContext): Promise<Outcome> {
  const url = readSavedRemote(context);
  if (url === null) return createSkippedOutcome('not_configured');
  if (context.offline) return createSkippedOutcome('offline');
  if (context.dryRun)
    return createSkippedOutcome('dry_run', { notes: [`Would sync the journals with ${context.config.sync_remote}.`] });
  const { toSyncOutcome, toSyncErrorOutcome, runSync } = await import('../sync.ts');
  return runSync(context, url, false).then(toSyncOutcome, toSyncErrorOutcome);
}
