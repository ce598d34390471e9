import type * as z from 'zod';
import { DreamError, toErrorDetails } from './errors.ts';
import { readText } from './read.ts';
import { writeFileAtomic } from './write.ts';

export type ParseResult<T> = { ok: true; value: T } | { ok: false; problem: string };

export function parseJson<T>(text: string, schema: z.ZodType<T>): ParseResult<T> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    return { ok: false, problem: `not valid JSON (${toErrorDetails(error).message})` };
  }
  return validateValue(value, schema);
}

/** Validates `value` against `schema`. On failure, `problem` names each invalid key. */
export function validateValue<T>(value: unknown, schema: z.ZodType<T>): ParseResult<T> {
  const result = schema.safeParse(value);
  if (result.success) return { ok: true, value: result.data };
  return { ok: false, problem: result.error.issues.map(describeIssue).join('; ') };
}

/** Returns null if `path` does not exist. Invalid content throws `corrupt_file` with `fix`, and is never defaulted. */
export function readJson<T>(path: string, schema: z.ZodType<T>, fix: string): T | null {
  const text = readText(path);
  if (text === null) return null;
  const parsed = parseJson(text, schema);
  if (!parsed.ok) throw new DreamError('corrupt_file', `${path} is corrupt: ${parsed.problem}`, fix);
  return parsed.value;
}

export function writeJson(path: string, value: unknown): void {
  writeFileAtomic(path, `${JSON.stringify(value, null, 2)}\n`);
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const path = issue.path.map(String);
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => `${[...path, key].join('.')}: unknown key`).join('; ');
  }
  const message =
    describeBoundIssue(issue) ??
    issue.message.replace(/^Invalid (?:input|option): /, '').replace(/^expected int,.*/, 'expected an integer');
  return path.length > 0 ? `${path.join('.')}: ${message}` : message;
}

/** Rewords zod's default message for a violated minimum or maximum. Returns null for any other issue. */
function describeBoundIssue(issue: z.core.$ZodIssue): string | null {
  if ((issue.code !== 'too_small' && issue.code !== 'too_big') || !issue.message.startsWith('Too ')) return null;
  const [bound, inclusiveText, exclusiveText] =
    issue.code === 'too_small' ? [issue.minimum, 'at least', 'more than'] : [issue.maximum, 'at most', 'less than'];
  const unit = issue.origin === 'string' ? ' character' : issue.origin === 'array' ? ' item' : '';
  const pluralSuffix = unit && bound !== 1 ? 's' : '';
  return `expected ${issue.inclusive === false ? exclusiveText : inclusiveText} ${bound}${unit}${pluralSuffix}`;
}
