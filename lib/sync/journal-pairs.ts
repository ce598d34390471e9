import { basename } from 'node:path';
import { DreamError } from '../base/errors.ts';
import { getForkName, type Journal, type JournalLine, parseJournal } from '../journal/read.ts';
import { verifyJournals } from '../journal/verify.ts';
import { formatSingleLine } from '../text/display.ts';
import { BRANCH, isJournalName, type RemoteSnapshot } from './branch.ts';

const REPAIR_REMOTE_FIX = `Remove that file from the remote's branch ${BRANCH}. A machine with a valid copy sends it again.`;

/** The local and the remote copy of one journal. The shorter is a prefix of the longer. */
export interface JournalPair {
  name: string;
  ours: JournalLine[];
  theirs: JournalLine[];
  /** Set when `ours` diverged under another name, and is not yet stored under this one. */
  isNewFork?: boolean;
}

/**
 * Throws unless every journal is valid and one copy of each is a prefix of the other.
 * The journal `ownName`
 * may diverge, as it does in a cloned or restored home: the local branch then becomes a fork.
 */
export function pairJournals(local: readonly Journal[], snapshot: RemoteSnapshot, ownName: string): JournalPair[] {
  const ours = new Map(local.map((journal) => [basename(journal.path), journal]));
  const theirs = new Map(
    [...snapshot.journals].map(([name, bytes]) => {
      const localCopy = ours.get(name);
      return [name, localCopy?.bytes.equals(bytes) ? localCopy : parseJournal(`store/${name}`, bytes)];
    }),
  );
  assertValidJournals(
    local,
    [...theirs.values()].filter((journal) => !local.includes(journal)),
  );
  return [...new Set([...ours.keys(), ...theirs.keys()])].sort().flatMap((name): JournalPair[] => {
    const pair = { name, ours: ours.get(name)?.lines ?? [], theirs: theirs.get(name)?.lines ?? [] };
    const forkIndex = findForkIndex(pair);
    if (forkIndex < 0) return [pair];
    const trunk = { ...pair, ours: pair.ours.slice(0, forkIndex) };
    const forkName = getForkName(pair.ours);
    // An interrupted sync has stored the fork already.
    if (ours.has(forkName)) return [trunk];
    if (name === ownName) return [{ name: forkName, ours: pair.ours, theirs: [], isNewFork: true }, trunk];
    throw createRefusedError(
      `the remote's store/${name} has another history than ours from line ${forkIndex + 1} on`,
      REPAIR_REMOTE_FIX,
    );
  });
}

function assertValidJournals(local: readonly Journal[], remote: readonly Journal[]): void {
  const misnamed = local.find(({ path }) => !isJournalName(basename(path)));
  if (misnamed)
    throw createRefusedError(`${misnamed.path} is not named like a journal`, 'Move it out of that directory.');
  const [integrityError] = verifyJournals([...local, ...remote]);
  if (integrityError) {
    const description = `${integrityError.path} line ${integrityError.line}: ${integrityError.problem}`;
    if (local.some(({ path }) => path === integrityError.path))
      throw createRefusedError(description, 'Run `dream doctor`, and repair that line.');
    throw createRefusedError(`the remote's ${description}`, REPAIR_REMOTE_FIX);
  }
  const truncated = remote.find(({ bytes, committedBytes }) => bytes.toString('utf8', committedBytes).trim() !== '');
  if (truncated) throw createRefusedError(`the remote's ${truncated.path} is truncated`, REPAIR_REMOTE_FIX);
}

function findForkIndex({ ours, theirs }: JournalPair): number {
  return ours.findIndex(
    (line, index) => index < theirs.length && theirs[index]?.transaction.hash !== line.transaction.hash,
  );
}

function createRefusedError(cause: string, fix: string): DreamError {
  return new DreamError('sync_refused', `Nothing was synced: ${formatSingleLine(cause)}.`, fix);
}
