import { join } from 'node:path';
import { readFileSync, truncateSync } from 'node:fs';
import type * as z from 'zod';
import { recordCorruptRows } from './corrupt-rows.ts';
import { DreamError } from './errors.ts';
import { parseJson } from './json.ts';
import { listFileNames, readFileEnd, readLines, readText } from './read.ts';
import { appendFileDurable, writeFileAtomic } from './write.ts';

const NEWLINE = 0x0a;

export interface ParsedJsonl<T> {
  rows: { lineNumber: number; value: T }[];
  corruptRows: { lineNumber: number; problem: string }[];
}

/** Every line that is not blank ends up in `rows` or in `corruptRows`. */
export function parseJsonl<T>(text: string, schema: z.ZodType<T>): ParsedJsonl<T> {
  const result: ParsedJsonl<T> = { rows: [], corruptRows: [] };
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    const lineNumber = index + 1;
    const parsed = parseJson(line, schema);
    if (parsed.ok) result.rows.push({ lineNumber, value: parsed.value });
    else result.corruptRows.push({ lineNumber, problem: parsed.problem });
  }
  return result;
}

/**
 * Reads a JSONL file that Dreaming wrote; a missing file is empty. An invalid unterminated last line is an incomplete
 * write and is omitted. Any other invalid line throws `corrupt_file`, so that no row is lost silently.
 */
export function readJsonl<T>(path: string, schema: z.ZodType<T>): T[] {
  return iterateJsonl(path, schema).toArray();
}

/** `readJsonl`, one row at a time. */
export function* iterateJsonl<T>(path: string, schema: z.ZodType<T>): Generator<T> {
  let lineNumber = 0;
  let problem: string | undefined;
  for (const line of readLines(path)) {
    // An invalid line is terminated if another follows it.
    if (problem !== undefined) {
      const fix = 'Repair or delete that line, then run the command again.';
      throw new DreamError('corrupt_file', `${path} line ${lineNumber} is corrupt: ${problem}`, fix);
    }
    lineNumber += 1;
    if (line.trim() === '') continue;
    const parsed = parseJson(line, schema);
    if (parsed.ok) yield parsed.value;
    else problem = parsed.problem;
  }
}

/** For history files, where a corrupt row must not fail a run: it is skipped and recorded for `takeCorruptRows`. */
export function readValidRows<T>(path: string, schema: z.ZodType<T>): T[] {
  const { rows, corruptRows } = parseJsonl(readText(path) ?? '', schema);
  recordCorruptRows(
    path,
    corruptRows.map(({ lineNumber }) => lineNumber),
  );
  return rows.map(({ value }) => value);
}

export function toJsonl(rows: readonly unknown[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}

export function writeJsonl(path: string, rows: readonly unknown[]): void {
  writeFileAtomic(path, toJsonl(rows));
}

/** Appends durably. Writers of one file must share a lock. */
export function appendJsonl(path: string, rows: readonly unknown[]): void {
  const isTerminated = (readFileEnd(path, 1)[0] ?? NEWLINE) === NEWLINE;
  const separator = isTerminated ? '' : repairLastLine(path);
  // One buffer per row: as one string, many rows would take five times their size in memory.
  appendFileDurable(path, Buffer.concat([Buffer.from(separator), ...rows.map((row) => Buffer.from(toJsonl([row])))]));
}

/** The valid rows that lie entirely within the last `maxBytes` of the file. A full read reports the invalid ones. */
export function readLastRows<T>(path: string, schema: z.ZodType<T>, maxBytes: number): T[] {
  return parseJsonl(readFileEnd(path, maxBytes).toString(), schema).rows.map(({ value }) => value);
}

// An editor may strip the newline after a complete row; a killed writer leaves a partial row.
function repairLastLine(path: string): string {
  const bytes = readFileSync(path);
  const end = bytes.lastIndexOf(NEWLINE) + 1;
  if (isJson(bytes.toString('utf8', end))) return '\n';
  truncateSync(path, end);
  return '';
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Paths of the `<day>.jsonl` files in `directory`, oldest first. */
export function listDailyFiles(directory: string): string[] {
  return listFileNames(directory)
    .filter((name) => /^\d{4}-\d\d-\d\d\.jsonl$/.test(name))
    .map((name) => join(directory, name));
}
