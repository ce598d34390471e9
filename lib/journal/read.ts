import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { DreamError } from '../base/errors.ts';
import { type ParseResult, parseJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames } from '../base/read.ts';
import { JOURNAL_VERSION, type Transaction, transactionSchema } from '../domain/transaction.ts';
import { readCheckpoint } from './checkpoints.ts';

export interface JournalLine {
  number: number;
  /** Decodes the line on each call. Few readers need it, and retaining it would double the memory of a store. */
  text: () => string;
  transaction: Transaction;
}

/** One machine's file. */
export interface Journal {
  path: string;
  lines: JournalLine[];
  corruptLines: { number: number; problem: string }[];
  /** The offset after the last complete write. Later bytes belong to a write that a crash truncated. */
  committedBytes: number;
  bytes: Buffer;
}

const FORK_INFIX = '_fork_';
const decoder = new TextDecoder();
const versionSchema = z.object({ v: z.number() });

export function readJournals(home: HomePaths): Journal[] {
  return listFileNames(home.store, '.jsonl').map((name) => {
    const path = join(home.store, name);
    const bytes = readFileSync(path);
    return parseJournal(path, bytes, readCheckpoint(home, path, bytes));
  });
}

export function parseJournal(path: string, bytes: Buffer, validatedBytes = 0): Journal {
  const journal: Journal = { path, lines: [], corruptLines: [], committedBytes: 0, bytes };
  let committedLineCount = 0;
  for (let start = 0, lineNumber = 1; start < bytes.length; lineNumber++) {
    const newline = bytes.indexOf(0x0a, start);
    const end = newline < 0 ? bytes.length : newline + 1;
    const readText = createTextReader(bytes, start, end);
    const text = readText();
    start = end;
    if (text === '') continue;
    const parsed: ParseResult<Transaction> =
      end <= validatedBytes ? { ok: true, value: JSON.parse(text) as Transaction } : parseJson(text, transactionSchema);
    if (parsed.ok) journal.lines.push({ number: lineNumber, text: readText, transaction: parsed.value });
    else if (newline >= 0)
      journal.corruptLines.push({ number: lineNumber, problem: describeCorruption(text, parsed.problem) });
    if (parsed.ok ? !parsed.value.more : newline >= 0) {
      journal.committedBytes = end;
      committedLineCount = journal.lines.length;
    }
  }
  journal.lines.length = committedLineCount;
  return journal;
}

function createTextReader(bytes: Buffer, start: number, end: number): () => string {
  return () => decoder.decode(bytes.subarray(start, end)).trim();
}

/**
 * The transactions of all `journals`, ordered by `seq`. A corrupt line throws: skipping it could restore a vetoed
 * change.
 */
export function mergeTransactions(journals: readonly Journal[]): Transaction[] {
  for (const { path, corruptLines } of journals) {
    const [first] = corruptLines;
    if (!first) continue;
    throw new DreamError(
      'corrupt_journal',
      `${path} line ${first.number} cannot be read: ${first.problem}`,
      'Run `dream doctor`, then repair the line or restore the file from a backup.',
    );
  }
  // A line that a copy of a journal repeats counts once.
  const byHash = new Map<string, Transaction>();
  const forks = journals.filter(({ path }) => basename(path).includes(FORK_INFIX));
  for (const { lines } of journals.filter((journal) => !forks.includes(journal)))
    for (const { transaction } of lines) if (!transaction.withheld) byHash.set(transaction.hash, transaction);
  for (const fork of forks) addFork(byHash, fork);
  // The sort is stable and the files are in name order, so machines agree on ties.
  const transactions = [...byHash.values()].sort((a, b) => a.seq - b.seq);
  // An erasure takes effect with its transaction, even if the process exits before `eraseBodies` runs.
  const erasedIds = listErasedIds(transactions);
  return transactions.map((transaction) =>
    erasedIds.has(transaction.id) ? { ...transaction, body: null } : transaction,
  );
}

/** The file name for the lines of a journal that diverged from the remote's copy. */
export function getForkName(lines: readonly JournalLine[]): string {
  const last = lines.at(-1)?.transaction;
  return `${last?.writer}${FORK_INFIX}${last?.hash.slice(0, 12)}.jsonl`;
}

/** Assigns a distinct `writer` to the divergent lines, so that `isCausallyAfter` treats the branches as concurrent. */
function addFork(byHash: Map<string, Transaction>, { path, lines }: Journal): void {
  const writer = basename(path, '.jsonl');
  const sharedSeqByWriter: Record<string, number> = {};
  for (const { transaction } of lines) {
    const existing = byHash.get(transaction.hash);
    if (existing) sharedSeqByWriter[existing.writer] = existing.seq;
    else if (!transaction.withheld)
      byHash.set(transaction.hash, { ...transaction, writer, seen: { ...transaction.seen, ...sharedSeqByWriter } });
  }
}

export function listErasedIds(transactions: readonly Transaction[]): Set<string> {
  return new Set(transactions.flatMap(({ erases }) => erases ?? []));
}

function describeCorruption(text: string, problem: string): string {
  const version = parseJson(text, versionSchema);
  return version.ok && version.value.v > JOURNAL_VERSION
    ? `it has format ${version.value.v}, which needs a newer version of Dreaming`
    : problem;
}
