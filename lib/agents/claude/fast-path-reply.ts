import { INPUT_KEYS } from '../tool-call.ts';
import { asText } from '../transcripts/fields.ts';
import {
  findMatchEnd,
  findStringEnd,
  SCALAR_VALUE,
  ID,
  isTopLevel,
  matchAt,
  matchIds,
  parseValueAt,
} from '../transcripts/json-scanner.ts';
import type { RawLine } from '../transcripts/lines.ts';
import {
  type AssistantContent,
  parseAssistantContent,
  NO_CONTENT,
  PROMPT_TOOL,
  type AssistantMessage,
} from './reply.ts';

export const UUID_AND_TIMESTAMP = `"uuid":"(${ID})","timestamp":"([\\w:.-]+)"[,}]`;
const MODEL = `(?:"model":"${ID}",)?`;
const MESSAGE = new RegExp(
  `"message":\\{${MODEL}"id":"(${ID})","type":"message","role":"assistant",${MODEL}"content":(?=\\[)`,
  'y',
);
const THINKING = /\[\{"type":"thinking","thinking":"/y;
const SIGNATURE = /,"signature":"/y;
const TEXT = /\[\{"type":"text","text":"(?!")/y;
const CALL = new RegExp(`\\[\\{"type":"tool_use","id":"(${ID})","name":"(${ID})","input":\\{`, 'y');
const FLAT_MEMBER = /,?"([\w-]+)":(?:"|\d+|true|false)/y;
const CALL_END = /\}(?:,"caller":\{"type":"direct"\})?/y;
const BLOCK_END = /\}\]/y;
const AFTER_CONTENT = '],"stop_reason":';
const USAGE = new RegExp(
  `,(?:"stop_\\w+":${SCALAR_VALUE})+"usage":\\{"input_tokens":(\\d{1,9}),"cache_creation_input_tokens":(\\d{1,9}),"cache_read_input_tokens":(\\d{1,9}),(?:"cache_creation":\\{[\\w":,]*\\},)?"output_tokens":(\\d{1,9})[,}]`,
  'y',
);
const REPLY_END = new RegExp(`,"type":"assistant",${UUID_AND_TIMESTAMP}`, 'g');

interface ParsedContent {
  content: AssistantContent;
  /** The index after the list of blocks. */
  end: number;
}

/** Parses an `assistant` record whose `message` begins at `start`. */
export function parseReplyFast(line: RawLine, start: number): AssistantMessage | null {
  const id = matchIds(MESSAGE, line, start)?.[1];
  if (id === undefined) return null;
  const contentStart = MESSAGE.lastIndex;
  const parsed =
    parseSingleCall(line, contentStart) ??
    parseSingleText(line, contentStart) ??
    parseSingleThinking(line, contentStart) ??
    parseAnyBlocks(line, contentStart);
  const usageMatch = parsed && matchAt(USAGE, line, parsed.end);
  const replyEndMatch = usageMatch && matchIds(REPLY_END, line, USAGE.lastIndex - 1);
  if (!replyEndMatch || !isTopLevel(line, replyEndMatch.index)) return null;
  return {
    kind: 'reply',
    record: replyEndMatch[1] as string,
    timestamp: replyEndMatch[2],
    id,
    content: parsed.content,
    tokens: [Number(usageMatch[1]), Number(usageMatch[4]), Number(usageMatch[3]), Number(usageMatch[2])],
  };
}

// An input can contain entire files. Only the member that ranks first in `INPUT_KEYS` is parsed.
function parseSingleCall(line: RawLine, start: number): ParsedContent | null {
  const callMatch = matchIds(CALL, line, start);
  if (!callMatch || PROMPT_TOOL.test(callMatch[2] as string)) return null;
  let end = CALL.lastIndex;
  let bestRank = INPUT_KEYS.length;
  let input: unknown = '';
  for (let member = matchAt(FLAT_MEMBER, line, end); member; member = matchAt(FLAT_MEMBER, line, end)) {
    const valueIndex = FLAT_MEMBER.lastIndex - 1;
    const isString = line[valueIndex] === '"';
    end = isString ? findStringEnd(line, valueIndex + 1) : valueIndex + 1;
    const rank = INPUT_KEYS.indexOf(member[1] as string);
    if (rank < 0 || rank > bestRank) continue;
    bestRank = rank;
    input = isString ? parseValueAt(line, valueIndex, end) : '';
  }
  end = findMatchEnd(CALL_END, line, end);
  if (end < 0 || typeof input !== 'string') return null;
  const toolUse = { id: callMatch[1] as string, tool: callMatch[2] as string, input };
  return matchContentEnd(line, end, { text: null, calls: [toolUse] });
}

function parseSingleText(line: RawLine, start: number): ParsedContent | null {
  const textStart = findMatchEnd(TEXT, line, start);
  if (textStart < 0) return null;
  const end = findStringEnd(line, textStart);
  return matchContentEnd(line, end, { text: () => asText(parseValueAt(line, textStart - 1, end)), calls: [] });
}

function parseSingleThinking(line: RawLine, start: number): ParsedContent | null {
  const thinkingStart = findMatchEnd(THINKING, line, start);
  const signatureStart = thinkingStart < 0 ? -1 : findMatchEnd(SIGNATURE, line, findStringEnd(line, thinkingStart));
  return signatureStart < 0 ? null : matchContentEnd(line, findStringEnd(line, signatureStart), NO_CONTENT);
}

function matchContentEnd(line: RawLine, index: number, content: AssistantContent): ParsedContent | null {
  const end = findMatchEnd(BLOCK_END, line, index);
  return end < 0 ? null : { content, end };
}

// The blocks parse only if their end was located correctly.
function parseAnyBlocks(line: RawLine, start: number): ParsedContent | null {
  const end = line.indexOf(AFTER_CONTENT, start) + 1;
  const blocks = parseValueAt(line, start, end);
  return blocks === undefined ? null : { content: parseAssistantContent(blocks), end };
}
