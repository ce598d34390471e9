import { toErrorDetails } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import type { ErasurePlan } from '../domain/erasure.ts';
import { createFailedOutcome, createSkippedOutcome, createSuccessOutcome } from '../domain/outcome.ts';
import type { Outcome } from '../domain/run.ts';
import type { Transaction } from '../domain/transaction.ts';
import { type SyncReport, syncStore } from '../sync/sync.ts';
import {
  collectIds,
  findUnminedOccurrences,
  listStoredOccurrences,
  type ProjectOccurrence,
} from '../mine/occurrences.ts';
import { syncHooks } from '../install/hooks.ts';
import { getErasureScope } from '../learnings/forget-concurrent.ts';
import { isForgottenOccurrence } from '../learnings/forgotten.ts';
import { eraseDerivedData } from './erase.ts';
import { localizeProjects, readRootCommits } from '../learnings/namesakes.ts';
import { recordRootCommits } from '../projects/root-commits.ts';

export async function runSync(context: Context, url: string, isInteractive: boolean): Promise<SyncReport> {
  await recordRootCommits(context);
  try {
    return await syncStore(context, {
      url,
      isInteractive,
      eraseDerivedData: async (forgets) =>
        eraseDerivedData(
          context.home,
          await planReceivedForgets(context, localizeProjects(forgets, readRootCommits(context.home))),
        ),
    });
  } finally {
    // A guard may have been received even if the push failed.
    syncHooks(context);
  }
}

/** Plans the local erasure for other machines' `forgets`. A project's forget covers the sessions that started before it. */
async function planReceivedForgets(context: Context, forgets: readonly Transaction[]): Promise<ErasurePlan> {
  const plan = { ...getErasureScope(forgets), unminedIds: new Set<string>() };
  if (!forgets.some(({ scope }) => scope?.projects.length || scope?.sessions.length)) return plan;
  const isMatch = ({ project, session, at }: ProjectOccurrence): boolean =>
    isForgottenOccurrence(forgets, { project, session, at });
  const unmined = await findUnminedOccurrences(context, isMatch);
  const sessions = [...listStoredOccurrences(context).filter(isMatch), ...unmined].map(({ session }) => session);
  return { ...plan, sessions: new Set([...plan.sessions, ...sessions]), unminedIds: collectIds(unmined) };
}

/** The outcome identifies learnings by id only, since `dream forget` erases only error messages from the run records. */
export function toSyncOutcome({ received, sent, conflicts, overruled, incomplete }: SyncReport): Outcome {
  const conflictProblem = {
    code: 'sync_conflict',
    severity: 'yellow',
    message: `Two machines gave different wordings to ${conflicts.map(({ id }) => id).join(', ')}.`,
    fix: '`dream show <id>` shows them, and `dream edit <id> <text>` chooses one. The next sync clears this notice.',
  } as const;
  return createSuccessOutcome({
    counts: {
      received,
      sent,
      conflicts: conflicts.length,
      ...(incomplete.length > 0 && { partly_withheld_learnings: incomplete.length }),
    },
    problems: conflicts.length > 0 ? [conflictProblem] : [],
    notes: overruled.map(({ id }) => `${id} was reworded on one machine and vetoed on another. The veto holds.`),
  });
}

/** An unreachable remote is a skip, not a failure, since the machine may be offline. */
export function toSyncErrorOutcome(error: unknown): Outcome {
  const cause = toErrorDetails(error);
  if (cause.code !== 'sync_unreachable') return createFailedOutcome(cause);
  return createSkippedOutcome('remote_unreachable', { problems: [{ ...cause, severity: 'yellow' }] });
}
