import { join } from 'node:path';
import type { HomePaths } from '../base/paths.ts';
import { writeFileAtomic } from '../base/write.ts';
import type { Context } from '../domain/context.ts';
import type { Transaction } from '../domain/transaction.ts';
import { eraseConcurrentWrites } from '../learnings/forget-concurrent.ts';
import { eraseBodies, serializeJournal } from '../learnings/erase-bodies.ts';
import { isComplete } from '../journal/placeholder.ts';
import { listErasedIds, type Journal, type JournalLine, readJournals } from '../journal/read.ts';
import { runTransaction, withStoreLock } from '../learnings/transact.ts';
import { readWriterName, rotateWriterName } from '../journal/writer-name.ts';
import { deprecateVetoedDuplicates } from '../proposals/veto-duplicates.ts';
import type { RemoteSnapshot } from './branch.ts';
import { type JournalPair, pairJournals } from './journal-pairs.ts';
import { collectOutgoingChanges, type OutgoingChanges } from './outgoing.ts';

/** Applies another machine's `forgets` to the files outside the journal. */
export type DerivedDataEraser = (forgets: readonly Transaction[]) => Promise<void>;

export interface RemoteMergeResult extends OutgoingChanges {
  received: Transaction[];
  /** The local journals after the merge. */
  merged: Journal[];
}

/** Merges `snapshot` into the local journals. Every stage is idempotent, so the next sync completes an interrupted one. */
export async function mergeRemoteJournals(
  context: Context,
  snapshot: RemoteSnapshot,
  eraseDerivedData: DerivedDataEraser,
): Promise<RemoteMergeResult> {
  const { home } = context;
  const pairs = await receiveJournals(home, snapshot, eraseDerivedData);
  if (listAllTransactions(pairs).some(({ forgets }) => forgets)) {
    runTransaction(context, eraseConcurrentWrites);
    eraseBodies(home);
  }
  if (listAllTransactions(pairs).some(({ op }) => op === 'veto')) runTransaction(context, deprecateVetoedDuplicates);
  const merged = withStoreLock(home, () => readJournals(home));
  const remoteLines = pairs.flatMap(({ theirs }) => theirs);
  return { received: listReceivedTransactions(pairs), merged, ...collectOutgoingChanges(context, merged, remoteLines) };
}

async function receiveJournals(
  home: HomePaths,
  snapshot: RemoteSnapshot,
  eraseDerivedData?: DerivedDataEraser,
): Promise<JournalPair[]> {
  const { pairs, forgets } = withStoreLock(home, () => {
    const paired = pairJournals(readJournals(home), snapshot, getOwnJournalName(home));
    const receivedForgets = eraseDerivedData
      ? listReceivedTransactions(paired).filter((transaction) => transaction.forgets)
      : [];
    if (receivedForgets.length === 0) writeJournals(home, paired);
    return { pairs: paired, forgets: receivedForgets };
  });
  if (forgets.length === 0) return pairs;
  // Runs outside the store lock, and before the journals are written: afterwards a retry would not see these as received.
  await eraseDerivedData?.(forgets);
  return await receiveJournals(home, snapshot);
}

function writeJournals(home: HomePaths, pairs: readonly JournalPair[]): void {
  const erased = listErasedIds(listAllTransactions(pairs));
  const ownName = getOwnJournalName(home);
  // A fork precedes the journal that it diverged from, so its lines are stored before they are replaced there.
  for (const pair of pairs) {
    const { name, ours, theirs, isNewFork } = pair;
    const isExtended = theirs.length > ours.length;
    if (isExtended && name === ownName) rotateWriterName(home);
    if (isNewFork || isExtended || listReceivedTransactions([pair]).length > 0)
      writeFileAtomic(join(home.store, name), serializeJournal(mergeLines(pair), erased));
  }
}

/** The longer copy, with each placeholder filled from the other. */
function mergeLines({ ours, theirs }: JournalPair): JournalLine[] {
  const sharedLines = ours.map((line, index) => (isComplete(line) ? line : (theirs[index] ?? line)));
  return [...sharedLines, ...theirs.slice(ours.length)];
}

function getOwnJournalName(home: HomePaths): string {
  return `${readWriterName(home) ?? ''}.jsonl`;
}

function listReceivedTransactions(pairs: readonly JournalPair[]): Transaction[] {
  return pairs.flatMap(({ ours, theirs }) =>
    toTransactions(theirs.filter((line, index) => isComplete(line) && !isComplete(ours[index]))),
  );
}

function listAllTransactions(pairs: readonly JournalPair[]): Transaction[] {
  return toTransactions(pairs.flatMap(mergeLines));
}

function toTransactions(lines: readonly JournalLine[]): Transaction[] {
  return lines.map((line) => line.transaction);
}
