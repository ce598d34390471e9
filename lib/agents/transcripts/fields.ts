// Transcripts are validated field by field, not with schemas: they reach gigabytes, their formats change often, and
// one invalid field must not discard the whole record.

export type JsonFields = Readonly<Record<string, unknown>>;

export const MAX_ID_CHARS = 200;
/** The timestamp of records that precede a transcript's first timestamp. */
export const NO_TIME = new Date(0).toISOString();
const NO_FIELDS: JsonFields = {};
const UTC_TIMESTAMP =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8]|(?<!02-)(?:29|30)|(?<=(?:0[13578]|1[02])-)31)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;
const VALID_ID = /^[\w.:#-]+$/;

function isFields(value: unknown): value is JsonFields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asFields(value: unknown): JsonFields {
  return isFields(value) ? value : NO_FIELDS;
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function asCount(value: unknown): number {
  return typeof value === 'number' && Number.isSafeInteger(value) && value > 0 ? value : 0;
}

/** Rejects free text, because ids are stored and displayed without redaction. */
export function asId(value: unknown): string | null {
  return typeof value === 'string' && value.length <= MAX_ID_CHARS && VALID_ID.test(value) ? value : null;
}

/** Returns `value` in `Date.toISOString` format, or null if it is not a timestamp. */
export function asTime(value: unknown): string | null {
  if (typeof value !== 'string') return null;
  if (UTC_TIMESTAMP.test(value)) return value;
  const timestamp = /^\d{4}-/.test(value) ? (new Date(value).toJSON() as string | null) : null;
  return timestamp?.length === 24 ? timestamp : null;
}

/** Returns `content` if it is a string, otherwise the texts of its blocks. */
export function extractTextBlocks(content: unknown): string[] {
  if (typeof content === 'string') return [content];
  const texts: string[] = [];
  for (const block of asList(content)) {
    const text = asText(asFields(block).text);
    if (text !== '') texts.push(text);
  }
  return texts;
}

export function parseFields(json: string): JsonFields | null {
  const value = parseValue(json);
  return isFields(value) ? value : null;
}

/** Returns undefined if `json` is invalid. */
export function parseValue(json: string): unknown {
  // An exception costs as much as parsing ten records.
  if (json === '') return undefined;
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
