import { JOURNAL_VERSION, type Transaction } from '../domain/transaction.ts';
import type { JournalLine } from './read.ts';

const EPOCH = new Date(0).toISOString();

/**
 * Stands in for a line that `sync_projects` keeps off the remote. It has only the line's position in the hash chain, so
 * that the lines after it can be verified.
 */
export function createPlaceholder({
  number,
  transaction: { seq, writer, more, prev, hash },
}: JournalLine): JournalLine {
  const transaction: Transaction = {
    v: JOURNAL_VERSION,
    id: 'withheld',
    seq,
    at: EPOCH,
    writer,
    actor: 'auto',
    op: 'decide',
    withheld: true,
    more,
    digest: '',
    prev,
    hash,
    body: null,
  };
  return { number, transaction, text: () => JSON.stringify(transaction) };
}

/** Whether `line` is a transaction, and not absent or a placeholder. */
export function isComplete(line: JournalLine | undefined): boolean {
  return line !== undefined && !line.transaction.withheld;
}
