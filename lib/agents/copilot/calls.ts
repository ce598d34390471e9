import { parsePatch } from '../patch.ts';
import { type NormalizedCall, normalizeCall } from '../tool-call.ts';
import { asFields, asText } from '../transcripts/fields.ts';

// Transcripts have the client's tool names. Hook payloads already have the common ones.
const COMMON_TOOL_NAMES = new Map([
  ['bash', 'Bash'],
  ['view', 'Read'],
  ['create', 'Write'],
  ['edit', 'Edit'],
  ['apply_patch', 'Edit'],
  ['grep', 'Grep'],
  ['rg', 'Grep'],
  ['glob', 'Glob'],
  ['task', 'Agent'],
  ['ask_user', 'AskUserQuestion'],
  ['web_fetch', 'WebFetch'],
  ['web_search', 'WebSearch'],
]);

/** Normalizes a call from a transcript or a hook payload. A patch, whose `args` are text, becomes one call per file. */
export function normalizeCalls(toolName: string, args: unknown): NormalizedCall[] {
  const tool = COMMON_TOOL_NAMES.get(toolName) ?? toolName;
  const patchCalls = tool === 'Edit' ? parsePatch(asText(args) || asText(asFields(args).input)) : [];
  return patchCalls.length > 0 ? patchCalls : [normalizeCall(tool, asFields(args))];
}
