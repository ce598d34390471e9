import { enforceQueueLimit } from '../../analyze/queue-limit.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';
import { previewMining } from '../../mine/history.ts';
import { mineTranscripts } from '../../mine/mine.ts';
import type { MiningSummary } from '../../mine/transcript-scan.ts';
import { formatCount } from '../../text/display.ts';
import { recordRootCommits } from '../../projects/root-commits.ts';

const DISABLED_PROBLEM = {
  code: 'disabled',
  severity: 'yellow',
  message: 'Mining is switched off, so nothing new is learned.',
  fix: 'Run `dream config set enabled true`.',
} as const;

export async function executeStep(context: StepContext): Promise<Outcome> {
  if (!context.config.enabled) return createSkippedOutcome('disabled', { problems: [DISABLED_PROBLEM] });
  if (context.dryRun) {
    const summary = await previewMining(context);
    return createOutcome(summary, [`Would queue ${formatCount(summary.evidence.length, 'piece')} of evidence.`]);
  }
  // Mining reads the queue, which can already be over the limit.
  let removedCount = enforceQueueLimit(context);
  const summary = await mineTranscripts(context);
  removedCount += enforceQueueLimit(context);
  await recordRootCommits(context);
  if (removedCount === 0) return createOutcome(summary, []);
  return createOutcome({ ...summary, counts: { ...summary.counts, 'dropped.queue_full': removedCount } }, [
    `Removed ${formatCount(removedCount, 'piece')} of unread evidence, to keep the queue within queue_max_mb (${context.config.queue_max_mb}).`,
  ]);
}

function createOutcome({ counts, problems, roots }: MiningSummary, notes: readonly string[]): Outcome {
  return createSuccessOutcome({ counts, problems, notes: [...roots.map((root) => `Scanned ${root}`), ...notes] });
}
