import type { Environment } from '../base/environment.ts';
import { DreamError, toErrorDetails } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import type { ErasurePlan } from '../domain/erasure.ts';
import { forgetEvals } from '../evaluate/records.ts';
import { removeSyncRepository } from '../sync/sync.ts';
import { forgetDeliveries } from '../recall/prune.ts';
import { forgetCandidates } from '../evidence/candidates.ts';
import { forgetConsolidations } from '../consolidate/storage.ts';
import { markForgotten } from '../evidence/ledger.ts';
import { forgetEvidence } from '../evidence/queue.ts';
import { recordForgetTransaction } from '../learnings/forget.ts';
import { eraseBodies } from '../learnings/erase-bodies.ts';
import { runTransaction } from '../learnings/transact.ts';
import { deleteDerivedFiles, deleteLogs, removeTempFiles } from '../runs/owned-files.ts';
import { clearPendingForget, readPendingForget, savePendingForget } from '../runs/pending-forget.ts';
import { forgetProposals } from '../proposals/storage.ts';
import { eraseErrorMessages, acquireRunLock } from '../runs/storage.ts';

const ERASERS = [
  forgetEvidence,
  forgetCandidates,
  forgetProposals,
  forgetDeliveries,
  forgetConsolidations,
  forgetEvals,
  eraseErrorMessages,
];

export interface ErasureResult {
  learnings: string[];
  sessions: string[];
  projects: string[];
  transactions: number;
}

type ForgetEnvironment = Pick<Environment, 'home' | 'now'>;

/** Saves `plan` before erasing anything, so that `resumeForget` can finish after a kill or a full disk. */
export async function eraseData(environment: ForgetEnvironment, plan: ErasurePlan): Promise<ErasureResult> {
  const lock = await acquireRunLock(environment.home);
  try {
    resumeForget(environment);
    savePendingForget(environment.home, plan);
    const transactions = executePlan(environment, plan);
    const { learnings, sessions, projects } = plan;
    return { learnings: [...learnings], sessions: [...sessions], projects: [...projects], transactions };
  } finally {
    lock.release();
  }
}

/** Finishes an interrupted forget, if there is one. The caller holds the run lock. */
export function resumeForget(environment: ForgetEnvironment): void {
  const plan = readPendingForget(environment.home);
  if (plan) executePlan(environment, plan);
}

/** Erases the subject of `plan` from every file except the journals. It is idempotent. */
export function eraseDerivedData(home: HomePaths, plan: ErasurePlan): void {
  // Deletions come first, since they free the disk space that the rewrites need.
  deleteDerivedFiles(home);
  deleteLogs(home);
  removeTempFiles(home, 0);
  markForgotten(home, plan.unminedIds);
  for (const erase of ERASERS) erase(home, plan);
}

/** Returns the number of transactions erased. */
function executePlan(environment: ForgetEnvironment, plan: ErasurePlan): number {
  const { home } = environment;
  try {
    removeSyncRepository(home);
    eraseDerivedData(home, plan);
    const transactionCount = runTransaction(environment, (writer) => recordForgetTransaction(writer, plan));
    eraseBodies(home);
    // A hook may have rebuilt its index before the journal changed.
    deleteDerivedFiles(home);
    clearPendingForget(home);
    return transactionCount;
  } catch (error) {
    const { code, message, fix } = toErrorDetails(error);
    throw new DreamError(
      code,
      `\`dream forget\` has not finished: ${message}`,
      `${fix} A retry or the next night finishes it; nothing is mined or sent until then.`,
    );
  }
}
