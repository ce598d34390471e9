// The JSON protocol of command hooks, which Claude Code defines and Codex shares. Loading zod would double a hook's
// run time, so fields are validated individually.
import type { MatchedCall } from '../../triggers/compile.ts';
import type { HookEvent, HookEventData, HookResponse } from '../hook-event.ts';
import type { NormalizedCall } from '../tool-call.ts';
import { asFields, asText, type JsonFields } from '../transcripts/fields.ts';
import { isAgentMessage } from '../transcripts/message-tags.ts';

// A pipe, `||`, a command separator or a background job.
const MAY_MASK_STATUS = /[|;\n]|(?<![&>])&(?![&>])/;

interface ProtocolOptions {
  isInteractive: boolean;
  /** The normalization that the agent's transcript reader uses. */
  normalizeCalls(tool: string, args: JsonFields): NormalizedCall[];
}

/** Returns null for a `payload` that needs no response. */
export function parseHookEvent(payload: unknown, options: ProtocolOptions): HookEvent | null {
  const fields = asFields(payload);
  const name = asText(fields.hook_event_name);
  const session = asText(fields.session_id);
  const cwd = asText(fields.cwd);
  const data = parseEventData(name, fields, options);
  if (!data || !session || !cwd) return null;
  const transcriptPath = asText(fields.transcript_path) || undefined;
  const subagent = asText(fields.agent_id) || null;
  const subagentType = subagent ? asText(fields.agent_type) : undefined;
  const isInteractive = options.isInteractive && !subagent;
  return { ...data, name, session, subagent, subagentType, isInteractive, cwd, transcriptPath };
}

/** The response never approves or rewrites a call. */
export function formatHookResponse(eventName: string, { context, message, refusal }: HookResponse): string {
  if (!refusal && !context && !message) return '';
  const output = refusal
    ? { permissionDecision: 'deny', permissionDecisionReason: refusal }
    : { additionalContext: context };
  return JSON.stringify({ systemMessage: message, hookSpecificOutput: { hookEventName: eventName, ...output } });
}

/** Whether `command` can exit with code 0 although a part of it failed. */
export function mayMaskStatus(command: string): boolean {
  return MAY_MASK_STATUS.test(command);
}

function parseEventData(eventName: string, fields: JsonFields, options: ProtocolOptions): HookEventData | null {
  switch (eventName) {
    case 'SessionStart':
      return {
        kind: 'start',
        isContextCleared: fields.source === 'clear' || fields.source === 'compact',
        shouldShowNotice: fields.source !== 'compact' && options.isInteractive,
      };
    case 'SubagentStart':
      return asText(fields.agent_id) ? { kind: 'start', isContextCleared: false, shouldShowNotice: false } : null;
    case 'UserPromptSubmit':
      // A learning is delivered once per session, so it must wait for the user's prompt.
      return isAgentMessage(asText(fields.prompt)) ? null : { kind: 'prompt', text: asText(fields.prompt) };
    case 'PreToolUse':
      return { kind: 'call', call: parseCall(fields, null, options) };
    case 'PostToolUseFailure':
      if (fields.is_interrupt) return null;
      return { kind: 'result', call: parseCall(fields, asText(fields.error), options), failed: true };
    case 'PostToolUse':
      return parseResult(parseCall(fields, getOutputText(fields.tool_response), options));
    case 'Stop':
    case 'SessionEnd':
      return {
        kind: 'stop',
        isSessionEnd: eventName === 'SessionEnd',
        canContinue: eventName === 'Stop' && options.isInteractive && !fields.stop_hook_active,
        ...(typeof fields.last_assistant_message === 'string' && { message: fields.last_assistant_message }),
      };
    default:
      return null;
  }
}

// Only a shell call can fail and still be reported by PostToolUse.
function parseResult(call: MatchedCall): HookEventData {
  return { kind: 'result', call, failed: false, isSuccess: call.tool !== 'Bash' };
}

// Codex reports a shell call's output as text, and Claude Code as an object.
function getOutputText(response: unknown): string {
  const { stdout, stderr } = asFields(response);
  return [response, stdout, stderr].map(asText).filter(Boolean).join('\n');
}

// A patch normalizes to one call per file but has one response, so its paths are matched as lines of one input.
function parseCall(fields: JsonFields, error: string | null, options: ProtocolOptions): MatchedCall {
  const tool = asText(fields.tool_name);
  const calls = options.normalizeCalls(tool, asFields(fields.tool_input));
  return { tool: calls[0]?.tool ?? tool, input: calls.map(({ input }) => input).join('\n'), error };
}
