import { truncateEnd, truncateMiddle, collapseWhitespace, truncateStart } from '../text/truncate.ts';
import { sanitizeText, redactText } from '../text/redact.ts';

// Redaction must precede truncation, because a partial secret may not match, but it is too slow for whole outputs. So
// text is first truncated at a word boundary, with `MARGIN_CHARS` extra for the name that identifies a secret value.
const MARGIN_CHARS = 200;
const WORD_AHEAD = /[!-~]{0,4096}/y;
const WORD_BEHIND = /(?<=([!-~]{0,4096}))/y;

export function redactAndTruncateEnd(text: string, limit: number): string {
  if (text.length <= limit + MARGIN_CHARS) return truncateEnd(sanitizeText(text), limit);
  return truncateEnd(
    sanitizeText(`${slicePrefixAtWordBoundary(redactPrivateKeys(text), limit + MARGIN_CHARS)}…`),
    limit,
  );
}

/** Also collapses whitespace, so the result is one line. */
export function redactAndTruncateStart(text: string, limit: number): string {
  return truncateStart(
    collapseWhitespace(sanitizeText(sliceSuffixAtWordBoundary(redactPrivateKeys(text), limit + MARGIN_CHARS))),
    limit,
  );
}

export function redactAndTruncateMiddle(text: string, limit: number): string {
  return truncateMiddle(sanitizeText(truncateAtWordBoundary(text, limit + 2 * MARGIN_CHARS)), limit);
}

/** Returns about `limit` characters from the start and end of `text`. Splits no word, so it can be redacted later. */
export function truncateAtWordBoundary(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const redacted = redactPrivateKeys(text);
  const [start, end] = [slicePrefixAtWordBoundary(redacted, limit / 2), sliceSuffixAtWordBoundary(redacted, limit / 2)];
  return start.length + end.length >= redacted.length ? redacted : `${start} … ${end}`;
}

function slicePrefixAtWordBoundary(text: string, length: number): string {
  WORD_AHEAD.lastIndex = length;
  return text.slice(0, length + (WORD_AHEAD.exec(text)?.[0].length ?? 0));
}

function sliceSuffixAtWordBoundary(text: string, length: number): string {
  const start = Math.max(0, text.length - length);
  WORD_BEHIND.lastIndex = start;
  return text.slice(start - (WORD_BEHIND.exec(text)?.[1]?.length ?? 0));
}

// A private key spans many words, and only its header identifies it.
function redactPrivateKeys(text: string): string {
  return text.includes('PRIVATE KEY') ? redactText(text) : text;
}
