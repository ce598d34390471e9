import { join } from 'node:path';
import * as z from 'zod';
import { getHoursSince } from '../../base/clock.ts';
import { deduplicateBy } from '../../base/collections.ts';
import { readJson, writeJson } from '../../base/json.ts';
import type { Session } from '../../domain/activity.ts';
import type { StepContext } from '../../domain/context.ts';
import { isInScope } from '../../projects/scope.ts';
import { createSkippedOutcome } from '../../domain/outcome.ts';
import { timeSchema } from '../../domain/primitives.ts';
import type { Outcome } from '../../domain/run.ts';
import { readSessions } from '../../evidence/activity.ts';

const watermarkSchema = z.object({ consolidated_at: timeSchema });

export async function executeStep(context: StepContext): Promise<Outcome> {
  const { home, config } = context;
  if (!config.enabled || !config.consolidation.enabled) return createSkippedOutcome('disabled');
  const watermarkPath = join(home.state, 'consolidated.json');
  const watermark = readJson(
    watermarkPath,
    watermarkSchema,
    'Delete it. The next night then consolidates.',
  )?.consolidated_at;
  const now = context.now().toISOString();
  // A watermark in the future comes from a clock that was wrong.
  const skipReason = await findSkipReason(
    context,
    watermark && watermark <= now ? watermark : new Date(0).toISOString(),
  );
  if (skipReason) return createSkippedOutcome('not_due', { notes: [skipReason] });

  const { runNightlyConsolidation } = await import('../../consolidate/nightly.ts');
  const outcome = await runNightlyConsolidation(context);
  // After a failure, or a run over some projects only, the next nightly run is due too.
  if (outcome.status === 'ok' && !context.dryRun && context.slugs === null)
    writeJson(watermarkPath, { consolidated_at: now });
  return outcome;
}

async function findSkipReason(context: StepContext, watermark: string): Promise<string | null> {
  const { min_hours, min_sessions } = context.config.consolidation;
  // Rounded, so that a nightly run which starts a minute earlier than the last is not skipped.
  const elapsedHours = Math.round(getHoursSince(watermark, context.now()));
  if (elapsedHours < min_hours)
    return `${elapsedHours} of ${min_hours} hours have passed since the last consolidation.`;
  const sessionCount = (await listSessions(context)).filter(
    ({ last_at, project }) => last_at > watermark && isInScope(context, project),
  ).length;
  return sessionCount < min_sessions
    ? `${sessionCount} of the ${min_sessions} new sessions that it waits for have happened.`
    : null;
}

// In a dry run, the mine step has not stored the sessions that would make consolidation due.
async function listSessions(context: StepContext): Promise<Session[]> {
  const storedSessions = readSessions(context.home);
  if (!context.dryRun) return storedSessions;
  const { previewMining } = await import('../../mine/history.ts');
  const { sessions } = await previewMining(context);
  const newestFirst = [...sessions, ...storedSessions].sort((left, right) => right.last_at.localeCompare(left.last_at));
  return deduplicateBy(newestFirst, ({ id }) => id);
}
