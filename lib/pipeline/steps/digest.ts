import { writeFileAtomic } from '../../base/write.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';
import { composeDigest, getDigestPath } from '../../reports/digest-file.ts';

export async function executeStep(context: StepContext): Promise<Outcome> {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  const path = getDigestPath(context.home, context.day);
  writeFileAtomic(path, await composeDigest(context, context.day));
  return createSuccessOutcome({ notes: [path] });
}
