import type * as z from 'zod';
import { parseJson } from '../base/json.ts';
import type { Config } from '../domain/config.ts';
import type { Context } from '../domain/context.ts';
import type { Problem } from '../domain/run.ts';
import {
  computeCacheKey,
  cacheResponse,
  getCachedResponse,
  pruneResponseCache,
  redactResponse,
} from './response-cache.ts';
import type { BilledResult, ModelCaller } from './caller.ts';
import { countSpareTokens } from './context-size.ts';
import { readCannedResponse } from './providers/offline/canned.ts';
import { getProvider } from './providers/table.ts';
import { findDestinationPrice, resolveDestination } from './destination.ts';
import { createModelProblem } from './failures.ts';
import { createUnknownPriceProblem } from './prices.ts';
import { type ModelRequest, type ModelResult, toBackendRequest } from './request.ts';

export interface Model {
  /** Returns model and network errors as a `ModelFailure`. Limits the number of concurrent calls. */
  sendRequest<T>(modelRequest: ModelRequest<T>): Promise<ModelResult<T>>;
}

export type OpenModelResult = { ok: true; model: Model } | { ok: false; problem: Problem };

/** The configured model, or the problem that prevents its use. Has no side effects. */
export function openModel(context: Context & { offline?: string | null }): OpenModelResult {
  if (context.offline) return { ok: true, model: createCannedModel(context.config, context.offline) };
  const destination = resolveDestination(context);
  if (destination.backend === 'none') return { ok: false, problem: destination.problem };
  return {
    ok: true,
    model: createBilledModel(context, () => getProvider(destination.backend).createCaller(context, destination)),
  };
}

function createCannedModel(config: Config, responseDirectory: string): Model {
  return {
    sendRequest: async (modelRequest) =>
      parseResult(
        { ...readCannedResponse(responseDirectory, toBackendRequest(modelRequest, config)), cost_usd: 0 },
        modelRequest.schema,
      ),
  };
}

function createBilledModel(context: Context, createCaller: () => Promise<ModelCaller>): Model {
  let callerPromise: Promise<ModelCaller> | undefined;
  return {
    async sendRequest(modelRequest) {
      if (!callerPromise) pruneResponseCache(context);
      callerPromise ??= createCaller();
      const callModel = await callerPromise;
      const request = toBackendRequest(modelRequest, context.config);
      const cacheKey = computeCacheKey(request);
      const cached = getCachedResponse(context.home, cacheKey, modelRequest.schema);
      if (cached !== null) return { kind: 'success', value: cached, cost_usd: 0 };
      const excessTokens = -countSpareTokens(modelRequest, context.config);
      if (excessTokens > 0) {
        const detail = `about ${excessTokens} tokens over ${context.config.model_context_tokens}`;
        return { kind: 'truncated', problem: createModelProblem('model_context_exceeded', detail), cost_usd: 0 };
      }
      const price = findDestinationPrice(context, modelRequest.model);
      if (!price) return { kind: 'unavailable', problem: createUnknownPriceProblem(modelRequest.model), cost_usd: 0 };
      const result = parseResult(await callModel(request, price), modelRequest.schema);
      if (result.kind === 'success' && !modelRequest.skipCache)
        cacheResponse(context, cacheKey, JSON.stringify(result.value));
      return result;
    },
  };
}

function parseResult<T>(result: BilledResult, schema: z.ZodType<T>): ModelResult<T> {
  const { cost_usd } = result;
  if (result.kind !== 'text') return { kind: result.kind, problem: result.problem, cost_usd };
  const json = redactResponse(result.text);
  const parsed = parseJson(json, schema);
  if (parsed.ok) return { kind: 'success', value: parsed.value, cost_usd };
  return {
    kind: 'invalid',
    problem: createModelProblem('model_bad_answer', json ? parsed.problem : 'expected JSON'),
    cost_usd,
  };
}
