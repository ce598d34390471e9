import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import type * as z from 'zod';
import { toErrorDetails } from '../base/errors.ts';
import { parseJsonl } from '../base/jsonl.ts';
import { decodeUtf8, isEncodingError } from '../base/read.ts';
import type { SkippedItem } from './import-learnings.ts';

export type LocatedRow<T> = T & { location: string };

/** The rows of a plain or gzipped file. Each one that cannot be read goes into `skipped`. */
export function readRows<T>(path: string, schema: z.ZodType<T>, skipped: SkippedItem[]): LocatedRow<T>[] {
  let text = '';
  try {
    const bytes = readFileSync(path);
    text = decodeUtf8(path.endsWith('.gz') ? gunzipSync(bytes) : bytes, path);
  } catch (error) {
    skipped.push({
      source: path,
      reason: isEncodingError(error) ? 'not_text' : 'unreadable',
      message: toErrorDetails(error).message,
    });
  }
  const { rows, corruptRows } = parseJsonl(text, schema);
  for (const { lineNumber, problem } of corruptRows) {
    skipped.push({ source: `${path}:${lineNumber}`, reason: 'invalid_row', message: problem });
  }
  return rows.map(({ lineNumber, value }) => ({ ...value, location: `${path}:${lineNumber}` }));
}
