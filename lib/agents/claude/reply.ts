import type { LazyText, TokenCounts } from '../../domain/event.ts';
import { type NormalizedCall, normalizeCall } from '../tool-call.ts';
import { asCount, asFields, asId, asList, asText, type JsonFields, extractTextBlocks } from '../transcripts/fields.ts';

export interface ToolUse extends NormalizedCall {
  id: string;
  /** Only for a tool that matches `PROMPT_TOOL`. */
  prompt?: string;
}

export interface AssistantContent {
  text: LazyText | null;
  calls: readonly ToolUse[];
}

/** The fields of an `assistant` record that the reader uses. */
export interface AssistantMessage {
  kind: 'reply';
  record: string;
  timestamp: unknown;
  /** The same for all records of one response from the model. */
  id: string;
  content: AssistantContent;
  tokens: TokenCounts | null;
}

/** The tools whose prompt the client later submits as a user's turn, in this session or in another. */
export const PROMPT_TOOL = /^(?:mcp__(?:ccd_session|scheduled-tasks)\w*|ScheduleWakeup|CronCreate)$/;
export const NO_CONTENT: AssistantContent = { text: null, calls: [] };

export function parseAssistantMessage(record: JsonFields, id: string): AssistantMessage {
  const message = asFields(record.message);
  const isFromModel = message.model !== '<synthetic>';
  return {
    kind: 'reply',
    record: id,
    timestamp: record.timestamp,
    id: asId(message.id) ?? id,
    content: isFromModel ? parseAssistantContent(message.content) : NO_CONTENT,
    tokens: isFromModel && message.usage !== undefined ? parseTokenCounts(asFields(message.usage)) : null,
  };
}

export function parseAssistantContent(blocks: unknown): AssistantContent {
  const text = extractTextBlocks(blocks).join('\n');
  return { text: text === '' ? null : () => text, calls: asList(blocks).map(asFields).flatMap(parseToolUse) };
}

function parseToolUse(block: JsonFields): ToolUse[] {
  const id = block.type === 'tool_use' ? asId(block.id) : null;
  if (id === null) return [];
  const args = asFields(block.input);
  const call = { id, ...normalizeCall(asId(block.name) ?? 'unknown', args) };
  return [PROMPT_TOOL.test(call.tool) ? { ...call, prompt: asText(args.prompt ?? args.message) } : call];
}

function parseTokenCounts(usage: JsonFields): TokenCounts {
  return [
    asCount(usage.input_tokens),
    asCount(usage.output_tokens),
    asCount(usage.cache_read_input_tokens),
    asCount(usage.cache_creation_input_tokens),
  ];
}
