// Fits requests into `model_context_tokens`. A local server may drop the start of a longer prompt without an error.
import type { Config } from '../domain/config.ts';
import { estimateInputTokens, getMaxOutputTokens, type ModelRequest, toBackendRequest } from './request.ts';

/** The tokens that remain for more input. Negative if `request` is too large, and infinite with no context size. */
export function countSpareTokens<T>(request: ModelRequest<T>, config: Config): number {
  if (config.model_context_tokens === null) return Infinity;
  const inputTokens = estimateInputTokens(toBackendRequest(request, config));
  return config.model_context_tokens - getMaxOutputTokens(config) - inputTokens;
}
