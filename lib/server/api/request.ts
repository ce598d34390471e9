import type { Context as HonoContext } from 'hono';
import * as z from 'zod';
import { DreamError } from '../../base/errors.ts';
import { type ParseResult, parseJson, validateValue } from '../../base/json.ts';
import { MAX_LEARNING_CHARS } from '../../domain/limits.ts';

export const pagingSchema = z.strictObject({
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(500).default(50),
});
export const reasonSchema = z.strictObject({ reason: z.string().max(MAX_LEARNING_CHARS).optional() });
export const emptySchema = z.strictObject({});

export interface ResultPage<T> {
  items: T[];
  total: number;
  offset: number;
  limit: number;
}

export function paginateItems<T, View>(
  items: readonly T[],
  { offset, limit }: z.infer<typeof pagingSchema>,
  toView: (item: T) => View,
): ResultPage<View> {
  return { items: items.slice(offset, offset + limit).map(toView), total: items.length, offset, limit };
}

/** Wraps `schema` for a query parameter whose value is JSON. */
export function createJsonParameterSchema<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess((text) => {
    const parsed = parseJson(String(text), z.unknown());
    return parsed.ok ? parsed.value : text;
  }, schema);
}

export function parseQuery<T>({ req }: HonoContext, schema: z.ZodType<T>): T {
  const entries = Object.entries(req.query()).filter(([name, value]) => name !== 'token' && value !== '');
  return unwrapParseResult(validateValue(Object.fromEntries(entries), schema));
}

/** Parses an empty body as `{}`. */
export async function parseBody<T>({ req }: HonoContext, schema: z.ZodType<T>): Promise<T> {
  return unwrapParseResult(parseJson((await req.text()) || '{}', schema));
}

function unwrapParseResult<T>(parsed: ParseResult<T>): T {
  if (parsed.ok) return parsed.value;
  throw new DreamError('usage', `Invalid request. ${parsed.problem}`, 'Correct that value, and try again.');
}
