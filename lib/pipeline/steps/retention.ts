import { HOUR_MS } from '../../base/clock.ts';
import { sumValues } from '../../base/collections.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';
import { pruneEvals } from '../../evaluate/records.ts';
import { prepareRecall } from '../../recall/prepare.ts';
import { pruneRecall } from '../../recall/prune.ts';
import { syncHooks } from '../../install/hooks.ts';
import { pruneActivity } from '../../evidence/activity.ts';
import { pruneConsolidations } from '../../consolidate/storage.ts';
import { eraseBodies, hasUnerasedBodies } from '../../learnings/erase-bodies.ts';
import { removeTempFiles } from '../../runs/owned-files.ts';
import { pruneProposals, pruneRuns, rotateReports } from '../retention.ts';

export async function executeStep(context: StepContext): Promise<Outcome> {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  const { home } = context;
  const now = context.now();
  const reportCounts = rotateReports(context);
  const deleted = sumValues([
    reportCounts.deleted,
    pruneProposals(context),
    pruneRuns(context),
    pruneActivity(home, now),
    pruneConsolidations(home, now),
    pruneEvals(home, now),
    pruneRecall(context).length,
  ]);
  removeTempFiles(home, HOUR_MS);
  // A sync that is killed while it applies a forget leaves the text in the journal files.
  if (hasUnerasedBodies(home)) eraseBodies(home);
  // A guarded learning may have been retired by this run, or received from another machine.
  syncHooks(context);
  await prepareRecall(context);
  return createSuccessOutcome({ counts: { compressed: reportCounts.compressed, deleted } });
}
