import type { ToolResultEvent } from '../../domain/event.ts';
import { parsePatch } from '../patch.ts';
import { type NormalizedCall, normalizeCall } from '../tool-call.ts';
import { asFields, asText, type JsonFields } from '../transcripts/fields.ts';

const COMMON_TOOL_NAMES = new Map([
  ['bash', 'Bash'],
  ['read', 'Read'],
  ['edit', 'Edit'],
  ['multiedit', 'MultiEdit'],
  ['write', 'Write'],
  ['grep', 'Grep'],
  ['glob', 'Glob'],
  ['webfetch', 'WebFetch'],
  ['websearch', 'WebSearch'],
  ['skill', 'Skill'],
  ['task', 'Agent'],
]);
const REFUSAL =
  /^(?:Error: )?(?:The user (?:rejected permission|has specified a rule which prevents|dismissed this question)|<dreaming-notes>)/;
const FEEDBACK_PREFIX =
  /^(?:Error: )?The user rejected permission to use this specific tool call with the following feedback: /;
const ABORT_ERROR = /^(?:Tool execution aborted|Cancelled$)/;
const ABORT_NOTE = 'User aborted the command';

/** Normalizes a stored call or a plugin's. A patch becomes one call per file. */
export function normalizeCalls(tool: string, args: JsonFields): NormalizedCall[] {
  if (tool === 'apply_patch') return parsePatch(asText(args.patchText));
  const commonArgs = { ...args, file_path: args.filePath, skill: tool === 'skill' ? args.name : undefined };
  return [normalizeCall(COMMON_TOOL_NAMES.get(tool) ?? tool, commonArgs)];
}

/** `state` is that of a tool part whose `status` is `completed` or `error`. A command that fails is `completed`. */
export function classifyResult(tool: string, state: JsonFields): ToolResultEvent['outcome'] {
  const { exit, interrupted } = asFields(state.metadata);
  if (state.status === 'error') {
    if (interrupted === true || ABORT_ERROR.test(asText(state.error))) return 'cancelled';
    return REFUSAL.test(asText(state.error)) ? 'refused' : 'failed';
  }
  if (tool !== 'bash' || exit === 0) return 'ok';
  if (exit === undefined) return 'unknown';
  // `exit` is null after an interrupt and after a timeout.
  return exit === null && asText(state.output).includes(ABORT_NOTE) ? 'cancelled' : 'failed';
}

/** Returns what the user typed when refusing a call, or ''. */
export function extractUserFeedback(error: string): string {
  return FEEDBACK_PREFIX.test(error) ? error.replace(FEEDBACK_PREFIX, '') : '';
}
