import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { toJsonl } from '../base/jsonl.ts';
import { withLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { appendFileDurable, writeFileAtomic } from '../base/write.ts';
import { correctTransactions } from '../domain/clock-errors.ts';
import { readClockErrors } from '../journal/clock-readings.ts';
import type { TransactionInput, Transaction } from '../domain/transaction.ts';
import { Store } from './store.ts';
import { writeCheckpoint } from '../journal/checkpoints.ts';
import { type Journal, readJournals, mergeTransactions } from '../journal/read.ts';
import { computeLineHash, generateRandomHex, createTransaction } from '../journal/transaction.ts';
import { getWriterName } from '../journal/writer-name.ts';
import { attachRootCommits, localizeProjects, readRootCommits } from './namesakes.ts';

export interface StoreWriter {
  /** The store, including the transactions that this writer has recorded. */
  store: Store;
  now: Date;
  record: (input: TransactionInput) => Transaction;
}

/**
 * The only way to change the store. `callback` runs under the store lock, and its transactions are committed
 * atomically: none is if it throws or the process is killed.
 */
export function runTransaction<T>(
  { home, now }: Pick<Environment, 'home' | 'now'>,
  callback: (writer: StoreWriter) => T,
): T {
  return withStoreLock(home, () => {
    const journals = readJournals(home);
    const writerName = getWriterName(home);
    const path = join(home.store, `${writerName}.jsonl`);
    const ownJournal = journals.find((journal) => journal.path === path);
    const rootCommits = readRootCommits(home);
    const transactions = localizeProjects(
      correctTransactions(mergeTransactions(journals), readClockErrors(home, now())),
      rootCommits,
    );
    const writer = createMemoryWriter(transactions, now(), writerName, ownJournal?.lines.at(-1)?.transaction.hash);
    const result = callback({ ...writer, record: (input) => writer.record(attachRootCommits(input, rootCommits)) });
    const newTransactions = writer.store.transactions.slice(transactions.length);
    if (newTransactions.length === 0) return result;
    const appendedBytes = Buffer.from(
      (ownJournal ? recoverTail(home, ownJournal) : '') + toJsonl(markCommitted(newTransactions)),
    );
    appendFileDurable(path, appendedBytes);
    for (const other of journals) if (other !== ownJournal) writeCheckpoint(home, other.path, getCommittedBytes(other));
    writeCheckpoint(
      home,
      path,
      ownJournal ? Buffer.concat([getCommittedBytes(ownJournal), appendedBytes]) : appendedBytes,
    );
    return result;
  });
}

/** A writer whose transactions stay in memory, for simulations such as shadow mode and the backtest. */
export function createMemoryWriter(
  transactions: readonly Transaction[],
  now: Date,
  writerName = 'rehearsal',
  lastHash?: string,
): StoreWriter {
  const store = new Store([...transactions], now);
  const seqByOtherWriter = new Map(
    transactions.filter(({ writer }) => writer !== writerName).map(({ writer, seq }) => [writer, seq]),
  );
  const seen = seqByOtherWriter.size > 0 ? Object.fromEntries(seqByOtherWriter) : undefined;
  let prev = lastHash ?? null;
  const record = (input: TransactionInput): Transaction => {
    const seq = (store.transactions.at(-1)?.seq ?? 0) + 1;
    const transaction = createTransaction(input, {
      seq,
      at: now.toISOString(),
      writer: writerName,
      seen,
      prev,
      more: true,
    });
    prev = transaction.hash;
    store.appendTransaction(transaction);
    return transaction;
  };
  return { store, now, record };
}

/** For operations that rewrite or replace journal files. */
export function withStoreLock<T>(home: HomePaths, callback: () => T): T {
  return withLock(join(home.state, 'store.lock'), callback);
}

export function getTornWritesDirectory(home: HomePaths): string {
  return join(home.state, 'torn-writes');
}

/** Moves uncommitted bytes to `getTornWritesDirectory`, and returns the separator that the next line needs. */
function recoverTail(home: HomePaths, { path, bytes, committedBytes }: Journal): string {
  const tail = bytes.subarray(committedBytes);
  if (tail.toString().trim() !== '')
    writeFileAtomic(join(getTornWritesDirectory(home), `${generateRandomHex()}.txt`), tail);
  truncateSync(path, committedBytes);
  return committedBytes === 0 || bytes[committedBytes - 1] === 0x0a ? '' : '\n';
}

function getCommittedBytes({ bytes, committedBytes }: Journal): Buffer {
  return bytes.subarray(0, committedBytes);
}

function markCommitted(newTransactions: Transaction[]): Transaction[] {
  const last = newTransactions.at(-1);
  if (last) {
    delete last.more;
    last.hash = computeLineHash(last);
  }
  return newTransactions;
}
