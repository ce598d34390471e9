import { MAX_ID_CHARS, parseValue } from './fields.ts';
import { decodeLine, type RawLine } from './lines.ts';

// Scans a line of JSON, in the form that agents write, without parsing it.

export const SCALAR_VALUE = /(?:"[^"\\]*"|null|true|false),/.source;
// A bounded repeat is several times slower, so `matchIds` enforces `MAX_ID_CHARS`.
export const ID = /[\w-]+/.source;
const BACKSLASH = 0x5c;
// V8's substring search is fastest for needles up to this length.
const FAST_SEARCH_CHARS = 6;

/** An unparsed `line` could be truncated, or contain a second record that was appended to a truncated one. */
export function isCompleteRecord(line: RawLine, recordPrefix: string): boolean {
  const hasSecondRecord = line.includes(recordPrefix.slice(0, FAST_SEARCH_CHARS), 1) && line.includes(recordPrefix, 1);
  return !hasSecondRecord && line[line.length - 1] === '}';
}

/** Whether the member at `index` is top-level. A nested member is followed by at least two closing braces. */
export function isTopLevel(line: RawLine, index: number): boolean {
  return line.indexOf('}', index) === line.length - 1;
}

export function matchAt(pattern: RegExp, line: RawLine, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(line);
}

/** Like `matchAt` for a `pattern` that contains `ID`. Returns null if the match exceeds `MAX_ID_CHARS`. */
export function matchIds(pattern: RegExp, line: RawLine, index: number): RegExpExecArray | null {
  const match = matchAt(pattern, line, index);
  return match && match[0].length <= MAX_ID_CHARS ? match : null;
}

/** Returns the index after the match, or -1. */
export function findMatchEnd(pattern: RegExp, line: RawLine, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(line) ? pattern.lastIndex : -1;
}

/** Returns the index after the quote that closes a string whose text begins at `start`. */
export function findStringEnd(line: RawLine, start: number): number {
  for (let quoteIndex = line.indexOf('"', start); quoteIndex >= 0; quoteIndex = line.indexOf('"', quoteIndex + 1)) {
    let precedingIndex = quoteIndex - 1;
    while (line.charCodeAt(precedingIndex) === BACKSLASH) precedingIndex--;
    if ((quoteIndex - precedingIndex) % 2 === 1) return quoteIndex + 1;
  }
  return line.length;
}

/** Returns undefined if the range from `start` to `end` is not valid JSON. */
export function parseValueAt(line: RawLine, start: number, end: number): unknown {
  return parseValue(decodeLine(line.slice(start, end)));
}
