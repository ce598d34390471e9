import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { DreamError } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { createDirectory } from '../base/write.ts';
import type { Context } from '../domain/context.ts';
import { isContentChange, type Transaction } from '../domain/transaction.ts';
import { mergeTransactions } from '../journal/read.ts';
import { Store } from '../learnings/store.ts';
import { stripCredentials } from '../text/remote-url.ts';
import { mergeRemoteJournals, type DerivedDataEraser } from './merge-remote.ts';
import { BRANCH, fetchSnapshot, pushJournals } from './branch.ts';
import { type GitOptions, runGit } from './git.ts';

const MAX_PUSH_ATTEMPTS = 8;
const OBJECT_FORMAT_MISMATCH = /mismatched algorithms|hash algorithm|object format/;

export interface SyncPlan extends Pick<GitOptions, 'url' | 'isInteractive'> {
  eraseDerivedData: DerivedDataEraser;
}

export interface SyncReport {
  remote: string;
  /** Counts of transactions. */
  received: number;
  sent: number;
  /** `sync_projects`. */
  projects: string[] | null;
  /** The ids of their learnings with a change that was not sent, because it involves another project too. */
  incomplete: string[];
  conflicts: { id: string; content: string; rival_wordings: string[] }[];
  /** Content changes in this sync to learnings that another machine vetoed concurrently. */
  overruled: { id: string; content: string }[];
}

/** The caller holds the run lock. */
export async function syncStore(context: Context, plan: SyncPlan): Promise<SyncReport> {
  try {
    return await syncWithObjectFormat(context, plan, 'sha1');
  } catch (error) {
    // An empty remote has no object id that would show its hash algorithm; only git's refusal does.
    if (!(error instanceof DreamError && OBJECT_FORMAT_MISMATCH.test(error.message))) throw error;
    return await syncWithObjectFormat(context, plan, 'sha256');
  }
}

/** The local repository lasts for one sync, unless that sync is killed. */
export function removeSyncRepository(home: HomePaths): void {
  rmSync(getRepositoryPath(home), { recursive: true, force: true });
}

function getRepositoryPath(home: HomePaths): string {
  return join(home.state, 'sync.git');
}

async function syncWithObjectFormat(
  context: Context,
  { url, isInteractive, eraseDerivedData }: SyncPlan,
  objectFormat: 'sha1' | 'sha256',
): Promise<SyncReport> {
  const options = { directory: getRepositoryPath(context.home), url, env: context.env, isInteractive };
  removeSyncRepository(context.home);
  createDirectory(options.directory);
  try {
    await runGit(options, ['init', '--quiet', '--bare', '--template=', `--object-format=${objectFormat}`]);
    return await exchangeJournals(context, options, eraseDerivedData);
  } finally {
    removeSyncRepository(context.home);
  }
}

async function exchangeJournals(
  context: Context,
  options: GitOptions,
  eraseDerivedData: DerivedDataEraser,
): Promise<SyncReport> {
  let received: Transaction[] = [];
  let snapshot = await fetchSnapshot(options);
  for (let attempt = 1; ; attempt++) {
    const {
      unsent,
      journals,
      merged,
      incompleteIds,
      received: newlyReceived,
    } = await mergeRemoteJournals(context, snapshot, eraseDerivedData);
    received = [...received, ...newlyReceived];
    const base = snapshot.commit;
    const dropHistory = base !== null && unsent.some(({ erases }) => erases?.length);
    try {
      if (unsent.length > 0) await pushJournals(options, journals, { base, dropHistory });
    } catch (error) {
      snapshot = await fetchSnapshot(options);
      // Another machine pushed first.
      if (snapshot.commit !== base && attempt < MAX_PUSH_ATTEMPTS) continue;
      throw dropHistory && error instanceof DreamError ? createForcePushError(error) : error;
    }
    const store = new Store(mergeTransactions(merged), context.now());
    const counts = { received: received.length, sent: unsent.length };
    const limit = { projects: context.config.sync_projects, incomplete: incompleteIds };
    return {
      remote: stripCredentials(options.url),
      ...counts,
      ...limit,
      ...findConflicts(store, [...received, ...unsent]),
    };
  }
}

function findConflicts(store: Store, exchanged: readonly Transaction[]): Pick<SyncReport, 'conflicts' | 'overruled'> {
  const ids = new Set(exchanged.map(({ id }) => id));
  return {
    conflicts: store
      .listHeads()
      .map(({ id, content, status }) => ({
        id,
        content,
        rival_wordings: status === 'active' ? store.listConflictingContents(id) : [],
      }))
      .filter(({ rival_wordings }) => rival_wordings.length > 0),
    overruled: store
      .listEffectiveTransactions()
      .filter((transaction) => ids.has(transaction.id) && isContentChange(transaction))
      .flatMap(({ body }) => body?.changes ?? [])
      .flatMap(({ id, after }) => (after && !store.getHead(id) ? [{ id, content: after.content }] : [])),
  };
}

function createForcePushError({ message }: DreamError): DreamError {
  return new DreamError(
    'sync_refused',
    `The remote still contains forgotten text. ${message}`,
    `Erasing it replaces the history of the branch ${BRANCH}. Allow force pushes to that branch, then run \`dream sync\`.`,
  );
}
