import type { LazyText } from '../../domain/event.ts';
import { extractTextBlocks } from '../transcripts/fields.ts';
import {
  findMatchEnd,
  findStringEnd,
  SCALAR_VALUE,
  ID,
  isTopLevel,
  isCompleteRecord,
  matchAt,
  parseValueAt,
} from '../transcripts/json-scanner.ts';
import type { RawLine } from '../transcripts/lines.ts';
import type { AssistantMessage } from './reply.ts';
import { UUID_AND_TIMESTAMP, parseReplyFast } from './fast-path-reply.ts';

// Parsers for the layouts that account for 90% of the bytes. Any other line is parsed in full.

export const RECORD_PREFIX = '{"parentUuid":';
// Matches only members with scalar values, so that a nested `type` is not mistaken for the top-level one.
const LEADING_MEMBERS = new RegExp(`\\{"parentUuid":${SCALAR_VALUE}(?:"(?!type")\\w+":${SCALAR_VALUE})*`, 'y');
const METADATA_RECORD = /^\{"type":"(?:file-history-snapshot|last-prompt|permission-mode|ai-title|mode)",/;
const PROGRESS = /"type":"progress"/y;
const SYSTEM = /"type":"system"/y;
const HOOK_ERROR = /"hookErrors":(?!\[\])|"preventedContinuation":true/g;
const ATTACHMENT = /"attachment":\{"type":"(?!queued_command")/y;
const ATTACHMENT_TYPE = '"type":"attachment",';
const RESULT = new RegExp(
  `"type":"user","message":\\{"role":"user","content":\\[\\{"tool_use_id":"(${ID})","type":"tool_result","content":`,
  'y',
);
const RESULT_END = new RegExp(`(?:,"is_error":false)?\\}\\]\\},${UUID_AND_TIMESTAMP}`, 'y');
const TEXT_BLOCK = /(?:\[|\},)\{"type":"text","text":"/y;
const UNUSED_RECORD: FastPathRecord = { kind: 'unused' };

export type FastPathRecord =
  { kind: 'unused' } | AssistantMessage | { kind: 'success'; callId: string; timestamp: string; output: LazyText };

export function parseLineFast(line: RawLine): FastPathRecord | null {
  const start = findMatchEnd(LEADING_MEMBERS, line, 0);
  if (start < 0) return METADATA_RECORD.test(line) && isSingleRecord(line) ? UNUSED_RECORD : null;
  if (!isCompleteRecord(line, RECORD_PREFIX)) return null;
  // Only a reply has its `message` before its `type`.
  if (line[start + 1] === 'm') return parseReplyFast(line, start);
  return isUnused(line, start) ? UNUSED_RECORD : parseSuccessFast(line, start);
}

/** The `cwd` and `gitBranch` members of the record in `line`. */
export function parseLocationFast(line: RawLine): { cwd: unknown; gitBranch: unknown } {
  return { cwd: parseTopLevelString(line, '"cwd":"'), gitBranch: parseTopLevelString(line, '"gitBranch":"') };
}

// Depending on the version, the member precedes or follows all nested objects.
function parseTopLevelString(line: RawLine, prefix: string): unknown {
  const leadingIndex = line.lastIndexOf(prefix, line.indexOf('{', 1));
  const index = leadingIndex >= 0 ? leadingIndex : line.lastIndexOf(prefix);
  if (index < 0) return undefined;
  const start = index + prefix.length;
  const end = findStringEnd(line, start);
  return leadingIndex >= 0 || isTopLevel(line, end) ? parseValueAt(line, start - 1, end) : undefined;
}

function isSingleRecord(line: RawLine): boolean {
  return isCompleteRecord(line, RECORD_PREFIX) && !line.includes('{"type":', 1);
}

function isUnused(line: RawLine, start: number): boolean {
  if (findMatchEnd(PROGRESS, line, start) >= 0) return true;
  if (findMatchEnd(SYSTEM, line, start) >= 0) return findMatchEnd(HOOK_ERROR, line, start) < 0;
  if (findMatchEnd(ATTACHMENT, line, start) < 0) return false;
  const typeIndex = line.lastIndexOf('"type":"');
  return line.startsWith(ATTACHMENT_TYPE, typeIndex) && isTopLevel(line, typeIndex);
}

// The timestamp is followed by `toolUseResult`, which repeats the result and often contains an entire file.
function parseSuccessFast(line: RawLine, start: number): FastPathRecord | null {
  const callId = matchAt(RESULT, line, start)?.[1];
  if (callId === undefined) return null;
  const contentStart = RESULT.lastIndex;
  const contentEnd = findContentEnd(line, contentStart);
  const timestamp = matchAt(RESULT_END, line, contentEnd)?.[2];
  if (timestamp === undefined) return null;
  return {
    kind: 'success',
    callId,
    timestamp,
    output: () => extractTextBlocks(parseValueAt(line, contentStart, contentEnd)).join('\n'),
  };
}

/** Returns the index after the string or list of text blocks at `start`, or `line.length` for any other value. */
function findContentEnd(line: RawLine, start: number): number {
  if (line[start] === '"') return findStringEnd(line, start + 1);
  let end = start;
  while (findMatchEnd(TEXT_BLOCK, line, end) >= 0) end = findStringEnd(line, TEXT_BLOCK.lastIndex);
  return end > start && line.startsWith('}]', end) ? end + 2 : line.length;
}
