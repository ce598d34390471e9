import { rmSync } from 'node:fs';
import type { HomePaths } from '../base/paths.ts';
import { writeFileAtomic } from '../base/write.ts';
import { listErasedIds, type JournalLine, readJournals, mergeTransactions } from '../journal/read.ts';
import { getTornWritesDirectory, withStoreLock } from './transact.ts';

/** Removes from every journal file the bodies that a `forget` transaction lists in `erases`. It is idempotent. */
export function eraseBodies(home: HomePaths): void {
  withStoreLock(home, () => {
    const journals = readJournals(home);
    const erasedIds = listErasedIds(mergeTransactions(journals));
    for (const { path, lines, bytes, committedBytes } of journals) {
      const hasBodyToErase = lines.some(({ transaction }) => transaction.body && erasedIds.has(transaction.id));
      if (!hasBodyToErase && committedBytes === bytes.length) continue;
      writeFileAtomic(path, serializeJournal(lines, erasedIds));
    }
    rmSync(getTornWritesDirectory(home), { recursive: true, force: true });
  });
}

/** Whether a journal file still contains a body that a `forget` transaction names. */
export function hasUnerasedBodies(home: HomePaths): boolean {
  const transactions = readJournals(home).flatMap(({ lines }) => lines.map((line) => line.transaction));
  const erasedIds = listErasedIds(transactions);
  return transactions.some(({ id, body }) => body && erasedIds.has(id));
}

/** Serializes `lines` as JSONL, with a null `body` for each transaction in `erasedIds`. */
export function serializeJournal(lines: readonly JournalLine[], erasedIds: ReadonlySet<string>): string {
  const texts = lines.map(({ text, transaction }) =>
    erasedIds.has(transaction.id) ? JSON.stringify({ ...(JSON.parse(text()) as object), body: null }) : text(),
  );
  return texts.map((text) => `${text}\n`).join('');
}
