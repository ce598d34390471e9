import * as z from 'zod';
import { createPlaceholder, isComplete } from './placeholder.ts';
import { listErasedIds, type Journal, type JournalLine } from './read.ts';
import { computeBodyDigest, computeLineHash } from './transaction.ts';

export interface IntegrityError {
  path: string;
  line: number;
  problem: string;
}

const rawLineSchema = z.record(z.string(), z.unknown());

/** Finds edited, removed, reordered and unreadable lines. Complete writes removed from the end are undetectable. */
export function verifyJournals(journals: readonly Journal[]): IntegrityError[] {
  const erasedIds = listErasedIds(journals.flatMap(({ lines }) => lines.map((line) => line.transaction)));
  return journals.flatMap(({ path, lines, corruptLines }) => {
    const modifiedLines = lines.flatMap((line, index) => {
      const problem = findIntegrityProblem(line, lines[index - 1], erasedIds);
      return problem ? [{ number: line.number, problem }] : [];
    });
    return [...corruptLines, ...modifiedLines]
      .map(({ number, problem }) => ({ path, line: number, problem }))
      .sort((left, right) => left.line - right.line);
  });
}

function findIntegrityProblem(
  line: JournalLine,
  previous: JournalLine | undefined,
  erasedIds: Set<string>,
): string | null {
  const problem = isComplete(line) ? findHashProblem(line, erasedIds) : findPlaceholderProblem(line);
  if (problem !== null || line.transaction.prev === (previous?.transaction.hash ?? null)) return problem;
  return 'the line before it is missing or was replaced';
}

function findPlaceholderProblem(line: JournalLine): string | null {
  return line.text() === createPlaceholder(line).text() ? null : 'the line was edited: a placeholder has content';
}

function findHashProblem({ text, transaction }: JournalLine, erasedIds: Set<string>): string | null {
  // The hashes cover the line as written, with any keys that the schema would drop.
  const rawLine = rawLineSchema.parse(JSON.parse(text()));
  if (computeLineHash(rawLine) !== transaction.hash) return 'the line was edited: its hash does not match';
  if (transaction.body === null)
    return erasedIds.has(transaction.id) ? null : 'its text was removed, but not by `dream forget`';
  return computeBodyDigest(rawLine.body) === transaction.digest
    ? null
    : 'the line was edited: its text does not match its digest';
}
