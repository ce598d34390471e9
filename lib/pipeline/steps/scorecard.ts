import { join } from 'node:path';
import { UTCDateMini } from '@date-fns/utc/date/mini';
import { isSunday } from 'date-fns/isSunday';
import { writeFileAtomic } from '../../base/write.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';

export async function executeStep(context: StepContext): Promise<Outcome> {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  if (!isSunday(new UTCDateMini(context.day))) return createSkippedOutcome('not_sunday');
  const { buildScorecard } = await import('../../health/scorecard.ts');
  const { renderScorecard } = await import('../../reports/scorecard.ts');
  const path = join(context.home.scorecards, `${context.day}.md`);
  writeFileAtomic(path, renderScorecard(buildScorecard(context, context.day)));
  return createSuccessOutcome({ notes: [path] });
}
