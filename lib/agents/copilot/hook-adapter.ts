import { join } from 'node:path';
import type { EnvironmentVariables } from '../../base/environment.ts';
import type { HookAdapter } from '../agent.ts';
import { mayMaskStatus, parseHookEvent } from '../command-hooks/protocol.ts';
import type { HookEvent, HookResponse } from '../hook-event.ts';
import { asFields, asId, asText, type JsonFields } from '../transcripts/fields.ts';
import { normalizeCalls } from './calls.ts';
import { hasLostContext } from './context-loss.ts';
import { SESSIONS_DIRECTORY_NAME } from './directories.ts';
import { readInstructions } from './instructions.ts';
import { formatCommandFailure, parseShellOutput } from './outputs.ts';

// The client submits these in the user's name: the end of a background job, a stop hook's request, a schedule.
const GENERATED_PROMPT = /^\s*(?:<system_notification>|<dreaming-notes>|\[Scheduled prompt #)/;

export const hookAdapter: HookAdapter = { parseEvent, formatResponse, readInstructions };

function parseEvent(payload: unknown, env: EnvironmentVariables): HookEvent | null {
  const fields = asFields(payload);
  const event = parseHookEvent(toCommonPayload(fields, env), {
    // The client sets this variable only when it runs its terminal interface.
    isInteractive: env.COPILOT_LOADER_PID !== undefined,
    normalizeCalls: (tool) => normalizeCalls(tool, fields.tool_input),
  });
  switch (event?.kind) {
    case 'start':
      // The client does not restore the context of an earlier SessionStart.
      return { ...event, isContextCleared: fields.source === 'resume' };
    case 'prompt':
      return event.subagent ? null : parsePrompt(event);
    case 'stop':
      return event.subagent ? null : event;
    case 'result':
      if (event.failed || event.isSuccess) return event;
      return parseShellResult(event, asText(asFields(fields.tool_result).text_result_for_llm));
    default:
      return event;
  }
}

// A subagent's events have its own id as `session_id`. SubagentStart has no `hook_event_name`, and camel-case keys.
function toCommonPayload(fields: JsonFields, env: EnvironmentVariables): JsonFields {
  const session = asId(fields.parent_agent_id ?? fields.session_id ?? fields.sessionId);
  const hooksDirectory = env.COPILOT_HOOK_DIR;
  const defaultPath =
    session && hooksDirectory && join(hooksDirectory, '..', SESSIONS_DIRECTORY_NAME, session, 'events.jsonl');
  return {
    ...fields,
    hook_event_name: fields.hook_event_name ?? (fields.agentName === undefined ? undefined : 'SubagentStart'),
    session_id: session,
    transcript_path: fields.transcript_path ?? fields.transcriptPath ?? defaultPath,
  };
}

function parsePrompt(event: Extract<HookEvent, { kind: 'prompt' }>): HookEvent | null {
  const isContextCleared = event.transcriptPath !== undefined && hasLostContext(event.transcriptPath);
  if (!GENERATED_PROMPT.test(event.text)) return { ...event, isContextCleared };
  return isContextCleared ? { ...event, kind: 'start', isContextCleared, shouldShowNotice: false } : null;
}

function parseShellResult(event: Extract<HookEvent, { kind: 'result' }>, content: string): HookEvent {
  const { text, exitCode } = parseShellOutput(content);
  const failed = exitCode !== null && exitCode !== 0;
  const isSuccess = exitCode === 0 && !mayMaskStatus(event.call.input);
  const error = failed ? formatCommandFailure(exitCode, text) : text;
  return { ...event, failed, isSuccess, call: { ...event.call, error } };
}

/** The client ignores `hookSpecificOutput` and `systemMessage`. It displays progress lines that precede the response. */
function formatResponse(_eventName: string, response: HookResponse): string {
  const { message } = response;
  return [message && { type: 'progress', message }, createOutput(response)]
    .filter(Boolean)
    .map((line) => `${JSON.stringify(line)}\n`)
    .join('');
}

function createOutput({ context, refusal, continuation }: HookResponse): JsonFields | null {
  if (refusal) return { permissionDecision: 'deny', permissionDecisionReason: refusal };
  if (continuation) return { decision: 'block', reason: continuation };
  return context ? { additionalContext: context } : null;
}
