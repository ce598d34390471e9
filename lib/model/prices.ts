import type { Config } from '../domain/config.ts';
import type { Problem } from '../domain/run.ts';

/** Dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheRead: number;
  /** Multiplies all three prices when the prompt exceeds `LONG_PROMPT_TOKENS`. */
  longPromptFactor?: number;
}

/** Disjoint token counts: `inputTokens` excludes the tokens written to or read from the prompt cache. */
export interface TokenUsage {
  inputTokens: number;
  outputTokens: number;
  cacheWriteTokens?: number;
  cacheReadTokens?: number;
}

export const BATCH_FACTOR = 0.5;
const CACHE_WRITE_FACTOR = 1.25;
const LONG_PROMPT_TOKENS = 100_000;
const PRICES = new Map<string, Price>([
  ['claude-fable-5-2', { input: 8, output: 40, cacheRead: 0.2 }],
  ['claude-opus-5-6', { input: 4, output: 20, cacheRead: 0.2 }],
  ['claude-sonnet-5-6', { input: 2, output: 10, cacheRead: 0.1 }],
  ['claude-haiku-5-5', { input: 0.1, output: 0.5, cacheRead: 0.01, longPromptFactor: 5 }],
  ['claude-sonnet-4-6', { input: 3, output: 15, cacheRead: 0.3 }],
  ['claude-haiku-4-5', { input: 1, output: 5, cacheRead: 0.1 }],
]);

/** Null for an unknown model: an underestimate would let spend exceed the caps. */
export function findPrice({ cost_pricing }: Pick<Config, 'cost_pricing'>, model: string): Price | null {
  const override = new Map(Object.entries(cost_pricing)).get(model);
  if (override) {
    const { input_per_million: input, output_per_million: output } = override;
    return { input, output, cacheRead: input };
  }
  return PRICES.get(model.replace(/-\d{8}$/, '')) ?? null;
}

export function createUnknownPriceProblem(model: string): Problem {
  const examplePricing = JSON.stringify({ [model]: { input_per_million: 3, output_per_million: 15 } });
  return {
    code: 'unknown_model_price',
    severity: 'red',
    message: `The price of model ${model} is not known, so the spend caps cannot be enforced.`,
    fix: `Check the model's name, or set its real prices: \`dream config set cost_pricing '${examplePricing}'\`.`,
  };
}

/** The length of the prompt, cached tokens included. */
export function countPromptTokens({ inputTokens, cacheWriteTokens = 0, cacheReadTokens = 0 }: TokenUsage): number {
  return inputTokens + cacheWriteTokens + cacheReadTokens;
}

export function computeCost(price: Price, usage: TokenUsage): number {
  const { inputTokens, outputTokens, cacheWriteTokens = 0, cacheReadTokens = 0 } = usage;
  const factor = countPromptTokens(usage) > LONG_PROMPT_TOKENS ? (price.longPromptFactor ?? 1) : 1;
  const inputCost =
    (inputTokens + cacheWriteTokens * CACHE_WRITE_FACTOR) * price.input + cacheReadTokens * price.cacheRead;
  return ((inputCost + outputTokens * price.output) * factor) / 1e6;
}

/** Assumes 3 UTF-8 bytes per token, which approximates prose and code in any script. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3);
}
