import * as z from 'zod';
import type { Config } from '../domain/config.ts';
import type { Problem } from '../domain/run.ts';
import { redactSecrets } from '../text/redact.ts';
import { estimateTokens, type TokenUsage } from './prices.ts';
import type { SystemPrompt } from './prompt.ts';

export interface ModelRequest<T> {
  /** Such as `map`. Offline, the response is `<name>-<subject>.json`, else `<name>-default.json` or `<name>.json`. */
  name: string;
  subject?: string;
  model: string;
  prompt: SystemPrompt;
  /** Already sanitized. Anything but a string is sent as JSON. */
  input: unknown;
  /** An object schema. Its bounds are validated but not sent to the model, so state them in `prompt`. */
  schema: z.ZodType<T>;
  /** Whether the request may be sent in a batch if `use_batches` is set. A later run then gets the response. */
  allowBatch?: boolean;
  /** Whether the response stays out of the response cache, because the caller stores what it needs. */
  skipCache?: boolean;
}

/**
 * `truncated`, `refused` and `invalid` are specific to the input: a smaller or different input may succeed.
 * `waiting` means that the request is in a batch: a later run gets the response by repeating the request.
 */
export interface ModelFailure {
  kind: 'truncated' | 'refused' | 'invalid' | 'over_budget' | 'unavailable' | 'waiting';
  problem: Problem;
}
export type ModelResult<T> = ({ kind: 'success'; value: T } | ModelFailure) & { cost_usd: number };

/** A `ModelRequest` after redaction and serialization. */
export interface BackendRequest {
  name: string;
  subject: string | undefined;
  model: string;
  system: string;
  input: string;
  schema: Record<string, unknown>;
  maxTokens: number;
  effort: Config['model_effort'];
  allowBatch: boolean;
}

export type AttemptResult = ({ kind: 'text'; text: string } | ModelFailure) & {
  usage: TokenUsage;
  /** The request may have been billed, and no response reported its usage, so its reservation remains counted. */
  isUsageUnknown?: boolean;
  /** The minimum delay before a retry. Set only if the failure is retryable. */
  retryInMs?: number;
  /** Every later request in this run would fail in the same way. */
  isFatal?: boolean;
};
export type ModelBackend = (request: BackendRequest) => Promise<AttemptResult>;

export const NO_USAGE: TokenUsage = { inputTokens: 0, outputTokens: 0 };

// A structured output API rejects each of these JSON Schema keywords with status 400.
const UNSUPPORTED_KEYWORDS = [
  'default',
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
] as const;

export function toBackendRequest<T>(
  request: ModelRequest<T>,
  config: Pick<Config, 'max_output_tokens' | 'model_context_tokens' | 'model_effort'>,
): BackendRequest {
  const { name, subject, model, prompt, input, schema, allowBatch = false } = request;
  return {
    name,
    subject,
    model,
    system: prompt.text,
    input: typeof input === 'string' ? redactSecrets(input) : JSON.stringify(input, redactStringValue),
    schema: toOutputSchema(schema),
    maxTokens: getMaxOutputTokens(config),
    effort: config.model_effort,
    allowBatch,
  };
}

/** The response may use at most a quarter of `model_context_tokens`. */
export function getMaxOutputTokens(config: Pick<Config, 'max_output_tokens' | 'model_context_tokens'>): number {
  return Math.min(config.max_output_tokens, Math.floor((config.model_context_tokens ?? Infinity) / 4));
}

/** Queued evidence and candidates may have been redacted by a version with other rules. */
function redactStringValue(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? redactSecrets(value) : value;
}

export function estimateInputTokens({ system, input, schema }: BackendRequest): number {
  return estimateTokens(system + input + JSON.stringify(schema));
}

/** The usage to reserve: twice the estimated input, which covers dense text and cache writes, and `maxTokens`. */
export function estimateMaxUsage(request: BackendRequest): TokenUsage {
  return { inputTokens: 2 * estimateInputTokens(request), outputTokens: request.maxTokens };
}

function toOutputSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...outputSchema } = z.toJSONSchema(schema, {
    override({ jsonSchema }) {
      for (const keyword of UNSUPPORTED_KEYWORDS) delete jsonSchema[keyword];
      if (jsonSchema.oneOf) jsonSchema.anyOf = jsonSchema.oneOf;
      delete jsonSchema.oneOf;
    },
  });
  return outputSchema;
}
