import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { getTimeAfterDays } from './sandbox.ts';
import { createTranscriptBuilder } from './transcripts.ts';

const IDENTITY = 'You are the GitHub Copilot CLI.';
export const HEADLESS_SYSTEM_PROMPT = `${IDENTITY} You are running in non-interactive mode.`;

/** A Copilot CLI transcript, with the records that version 1.0.102 writes. */
export function createCopilotSession({
  id = randomUUID(),
  at = getTimeAfterDays(-0.5),
  cwd = '/home/dev/shop',
  version = 1,
  systemPrompt = IDENTITY,
} = {}) {
  const builder = createTranscriptBuilder(at, (agents) => join(agents.copilot, 'session-state', id, 'events.jsonl'));
  let pendingSystemPrompt = systemPrompt;
  let toolCallId;
  const session = Object.assign(builder, {
    id,
    event: (type, data, fields = {}) =>
      session.raw({ type, data, id: randomUUID(), timestamp: session.tick(), ...fields }),
    /** The first prompt of a run is followed by its system prompt. */
    user(content, data = {}, fields = {}) {
      const transformedContent = `<current_datetime>${at}</current_datetime>\n\n${content}`;
      session.event('user.message', { content, transformedContent, ...data }, fields);
      if (pendingSystemPrompt) session.event('system.message', { role: 'system', content: pendingSystemPrompt });
      pendingSystemPrompt = null;
      return session.event('assistant.turn_start', {});
    },
    resume(nextSystemPrompt = IDENTITY) {
      pendingSystemPrompt = nextSystemPrompt;
      return session.event('session.resume', { context: { cwd } });
    },
    say: (content, fields?) =>
      session
        .event('session.usage_record', { usage: { inputTokens: 50, outputTokens: 10, cacheReadTokens: 30 } })
        .event('assistant.message', { content }, fields),
    call(toolName, args, fields?) {
      toolCallId = `call_${session.rows.length}`;
      return session.event('tool.execution_start', { toolCallId, toolName, arguments: args }, fields);
    },
    result: (content, data = {}) =>
      session.event('tool.execution_complete', { toolCallId, success: true, result: { content }, ...data }),
    error: (code, message) =>
      session.event('tool.execution_complete', { toolCallId, success: false, error: { code, message } }),
    answerPermission: (result, decisionSource = 'human_response') =>
      session.event('permission.completed', { toolCallId, result, decisionSource }),
    respond: (response, actor = 'human_response') => session.event('human_response.recorded', { actor, response }),
  });
  const context = { cwd, branch: 'main' };
  return session.event('session.start', { sessionId: id, version, startTime: at, context });
}
