import * as z from 'zod';

const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const MIN_CONTEXT_TOKENS = 8192;
const usdSchema = z.number().min(0);

export const modelSettings = {
  model_backend: z
    .enum(['api', 'claude', 'codex', 'openai', 'none'])
    .default('api')
    .describe(
      '`api`: the Messages API, with your key. `claude`: your own `claude -p`. `codex`: your own `codex exec`. `openai`: an OpenAI-compatible server. `none`: no model.',
    ),
  map_model: z.string().min(1).default(DEFAULT_MODEL).describe('The model that extracts candidates from evidence.'),
  reduce_model: z.string().min(1).default(DEFAULT_MODEL).describe('The model that turns candidates into proposals.'),
  model_effort: z
    .enum(['low', 'medium', 'high', 'xhigh', 'max'])
    .nullable()
    .default(null)
    .describe('The reasoning effort. Null uses the default of the model.'),
  max_output_tokens: z.int().min(256).default(16_000).describe('The token limit of one response.'),
  model_context_tokens: z
    .int()
    .min(MIN_CONTEXT_TOKENS)
    .nullable()
    .default(null)
    .describe('The context size that each request and its response must fit in. Null sets no limit.'),
  model_timeout_seconds: z.number().positive().max(86_400).default(600).describe('The timeout of one call.'),
  model_retries: z.int().min(0).max(10).default(2).describe('Retries after a transient failure.'),
  model_concurrency: z.int().min(1).max(32).default(4).describe('The maximum concurrent calls.'),
  map_chunk_chars: z.int().min(1000).default(40_000).describe('The maximum characters of evidence in one map call.'),
  use_batches: z
    .boolean()
    .default(false)
    .describe('Sends map calls as a Message Batch: half the price, with results in a later run.'),
  daily_cost_cap_usd: usdSchema.default(10).describe('The cost limit of one UTC day.'),
  module_budget_usd_30d: usdSchema.default(25).describe('The cost limit of any 30 days.'),
  cost_pricing: z
    .record(z.string(), z.strictObject({ input_per_million: usdSchema, output_per_million: usdSchema }))
    .default({})
    .describe('Prices by model id, which override the built-in prices.'),
  claude_path: z
    .string()
    .min(1)
    .nullable()
    .default(null)
    .describe('The path of the `claude` executable. Null searches for it.'),
  claude_use_api_key: z
    .boolean()
    .default(true)
    .describe('Whether the client and the eval may use an API key under the `claude` backend.'),
  claude_max_calls: z.int().min(0).default(40).describe('The maximum `claude -p` calls in one UTC day.'),
  claude_max_tokens: z.int().min(0).default(500_000).describe('The maximum `claude -p` tokens in one UTC day.'),
  codex_path: z
    .string()
    .min(1)
    .nullable()
    .default(null)
    .describe('The path of the `codex` executable. Null searches for it.'),
  codex_max_calls: z.int().min(0).default(40).describe('The maximum `codex exec` calls in one UTC day.'),
  codex_max_tokens: z.int().min(0).default(500_000).describe('The maximum `codex exec` tokens in one UTC day.'),
  prefilter_threshold: z
    .number()
    .min(0)
    .default(0.35)
    .describe('Similarity to a loaded rule at which a candidate counts as known. Over 1 turns the prefilter off.'),
  reduce_pending_max: z.int().min(0).default(100).describe('The maximum earlier candidates in one reduce call.'),
};
