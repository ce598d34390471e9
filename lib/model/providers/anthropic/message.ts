import type { MessageCreateParamsNonStreaming } from '@anthropic-ai/sdk/resources/messages';
import * as z from 'zod';
import { validateValue } from '../../../base/json.ts';
import { createModelProblem } from '../../failures.ts';
import type { TokenUsage } from '../../prices.ts';
import { type AttemptResult, NO_USAGE, type BackendRequest } from '../../request.ts';

const tokenCountSchema = z.number().min(0);
/** Parses the `usage` of the Messages API, which `claude -p` also prints, into a `TokenUsage`. */
export const usageSchema = z
  .object({
    input_tokens: tokenCountSchema,
    output_tokens: tokenCountSchema,
    cache_creation_input_tokens: tokenCountSchema.nullish(),
    cache_read_input_tokens: tokenCountSchema.nullish(),
  })
  .transform(
    (usage): TokenUsage => ({
      inputTokens: usage.input_tokens,
      outputTokens: usage.output_tokens,
      cacheWriteTokens: usage.cache_creation_input_tokens ?? 0,
      cacheReadTokens: usage.cache_read_input_tokens ?? 0,
    }),
  );

const messageSchema = z.object({
  content: z.array(z.object({ type: z.string(), text: z.string().optional() })),
  stop_reason: z.string().nullable(),
  usage: usageSchema,
});

export function buildMessageParams(request: BackendRequest): MessageCreateParamsNonStreaming {
  const { model, system, input, schema, maxTokens, effort } = request;
  return {
    model,
    max_tokens: maxTokens,
    system: [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
    messages: [{ role: 'user', content: input }],
    output_config: { format: { type: 'json_schema', schema }, ...(effort ? { effort } : {}) },
  };
}

/** Parses a Messages API response. Its text is used only if `stop_reason` is `end_turn`. */
export function parseMessage(body: unknown): AttemptResult {
  const parsed = validateValue(body, messageSchema);
  if (!parsed.ok) {
    return {
      kind: 'unavailable',
      problem: createModelProblem('api_bad_reply', parsed.problem),
      usage: NO_USAGE,
      isUsageUnknown: true,
      retryInMs: 0,
    };
  }
  const { content, stop_reason, usage } = parsed.value;
  switch (stop_reason) {
    case 'end_turn':
      return { kind: 'text', text: content.findLast((block) => block.type === 'text')?.text ?? '', usage };
    case 'max_tokens':
    case 'model_context_window_exceeded':
      return { kind: 'truncated', problem: createModelProblem('model_truncated'), usage };
    case 'refusal':
      return { kind: 'refused', problem: createModelProblem('model_refused'), usage };
    default:
      return {
        kind: 'invalid',
        problem: createModelProblem('model_bad_answer', `expected stop_reason end_turn, got ${stop_reason}`),
        usage,
        retryInMs: 0,
      };
  }
}
