import { sumValues } from '../../base/collections.ts';
import type { Evidence } from '../../domain/evidence.ts';
import { findDestinationPrice } from '../../model/destination.ts';
import type { DestinationContext } from '../../model/providers/provider.ts';
import { BATCH_FACTOR, computeCost, estimateTokens } from '../../model/prices.ts';
import { estimateInputTokens, type BackendRequest, toBackendRequest } from '../../model/request.ts';
import { splitIntoSlices } from './chunks.ts';
import { createMapChunks, createMapRequest } from './map.ts';
import { CHUNKS_PER_ROUND } from './run.ts';
import { loadAnalysisPrompts } from './prompts.ts';

export interface AnalysisEstimate {
  /** The map requests, exactly as they would be sent. Reduce requests are omitted: they depend on the map responses. */
  requests: BackendRequest[];
  calls: number;
  /** Null when a model's price is not known. */
  usd: number | null;
}

// Assumed ratios to the evidence's token count. The spending caps do not depend on them.
const OUTPUT_TOKEN_RATIO = 0.15;
const REDUCE_INPUT_RATIO = 0.4;
const THINKING_TOKENS = 1000;

/** Estimates the cost of analyzing `evidence`. Needs no API key, and sends and writes nothing. */
export function estimateAnalysis(context: DestinationContext, evidence: readonly Evidence[]): AnalysisEstimate {
  const { config, home } = context;
  const prompts = loadAnalysisPrompts(home);
  const rounds = [...Map.groupBy(evidence, ({ project }) => project).values()].flatMap((projectEvidence) => {
    const chunks = createMapChunks(config, prompts.map, projectEvidence);
    return splitIntoSlices(
      chunks.map((chunk) => toBackendRequest(createMapRequest(config, prompts.map, chunk), config)),
      CHUNKS_PER_ROUND,
    );
  });
  const requests = rounds.flat();
  const calls = requests.length + rounds.length;
  const [mapPrice, reducePrice] = [
    findDestinationPrice(context, config.map_model),
    findDestinationPrice(context, config.reduce_model),
  ];
  if (!mapPrice || !reducePrice) return { requests, calls, usd: null };

  const estimateOutputTokens = (tokenCount: number): number =>
    Math.min(config.max_output_tokens, THINKING_TOKENS + tokenCount * OUTPUT_TOKEN_RATIO);
  const mapCosts = requests.map((request) =>
    computeCost(mapPrice, {
      inputTokens: estimateInputTokens(request),
      outputTokens: estimateOutputTokens(estimateTokens(request.input)),
    }),
  );
  const reduceCosts = rounds.map((round) => {
    const tokenCount = sumValues(round.map(({ input }) => estimateTokens(input)));
    const inputTokens = estimateTokens(prompts.reduce.text) + tokenCount * REDUCE_INPUT_RATIO;
    return computeCost(reducePrice, { inputTokens, outputTokens: estimateOutputTokens(tokenCount) });
  });
  const usesBatches = config.use_batches && config.model_backend === 'api';
  return { requests, calls, usd: sumValues(mapCosts) * (usesBatches ? BATCH_FACTOR : 1) + sumValues(reduceCosts) };
}
