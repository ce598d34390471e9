import * as z from 'zod';
import { parseJson } from '../../../base/json.ts';
import { createModelProblem } from '../../failures.ts';
import { type AttemptResult, NO_USAGE } from '../../request.ts';

const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('item.completed'),
    item: z.object({ type: z.literal('agent_message'), text: z.string() }),
  }),
  z.object({
    type: z.literal('turn.completed'),
    usage: z.object({ input_tokens: z.number().min(0), output_tokens: z.number().min(0) }),
  }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
]);

/** Parses the output of `codex exec --json`. Null if it reports no end of the turn. */
export function parseCodexEvents(stdout: string): AttemptResult | null {
  let text = '';
  for (const line of stdout.split('\n')) {
    const parsed = parseJson(line, eventSchema);
    if (!parsed.ok) continue;
    const event = parsed.value;
    if (event.type === 'turn.failed') return classifyTurnFailure(event.error.message);
    if (event.type === 'turn.completed') {
      const { input_tokens, output_tokens } = event.usage;
      return { kind: 'text', text, usage: { inputTokens: input_tokens, outputTokens: output_tokens } };
    }
    text = event.item.text;
  }
  return null;
}

// The client has already retried. It reports no usage for a failed turn.
function classifyTurnFailure(message: string): AttemptResult {
  const unknownUsage = { usage: NO_USAGE, isUsageUnknown: true };
  if (/max_output_tokens|context.(?:window|length)/i.test(message))
    return { kind: 'truncated', problem: createModelProblem('model_truncated'), ...unknownUsage };
  if (/content_filter/.test(message))
    return { kind: 'refused', problem: createModelProblem('model_refused'), ...unknownUsage };
  return {
    kind: 'unavailable',
    problem: createModelProblem('codex_failed', message),
    usage: NO_USAGE,
    isUsageUnknown: !/status:? (?:4\d\d|503)|usage limit/i.test(message),
    isFatal: /status:? 40[1-4]|usage limit/i.test(message),
  };
}
