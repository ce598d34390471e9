import { type JsonFields, parseFields } from './fields.ts';
import { decodeLine, type RawLine } from './lines.ts';

const MAX_ATTEMPTS = 32;
const FIRST_KEY = /^\{"\w{1,40}":/;

export interface ParsedLine {
  records: JsonFields[];
  /** Whether a part of the line could not be parsed. */
  isCorrupt: boolean;
}

/** Parses the records in `line`: usually one, none if it is blank, several if a writer lost a newline. */
export function parseLine(line: RawLine, recordPrefix: string): ParsedLine {
  const text = decodeLine(line);
  const record = parseFields(text);
  if (record) return { records: [record], isCorrupt: false };
  // A crash can leave NUL bytes before a record. `trim` also removes a byte order mark.
  const trimmed = text.replaceAll('\0', '').trim();
  const trimmedRecord = trimmed === text ? null : parseFields(trimmed);
  return trimmedRecord ? { records: [trimmedRecord], isCorrupt: false } : recoverRecords(trimmed, recordPrefix);
}

// Parses complete records from the end of `text`. A record after a truncated one starts with `recordPrefix` or with
// the first key of `text`.
function recoverRecords(text: string, recordPrefix: string): ParsedLine {
  const firstKeyPrefix = FIRST_KEY.exec(text)?.[0] ?? '{"';
  const records: JsonFields[] = [];
  let end = text.length;
  let start = end;
  for (let attempt = 0; start > 0 && attempt < MAX_ATTEMPTS; attempt++) {
    start = Math.max(0, text.lastIndexOf(recordPrefix, start - 1), text.lastIndexOf(firstKeyPrefix, start - 1));
    const record = parseFields(text.slice(start, end));
    if (record) {
      records.unshift(record);
      end = start;
    }
  }
  return { records, isCorrupt: end > 0 };
}
