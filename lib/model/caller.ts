import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Context } from '../domain/context.ts';
import { Budget, type Cost, type Limit, createSpendLimit, type ReservationResult } from './budget.ts';
import { computeCost, countPromptTokens, type Price, type TokenUsage } from './prices.ts';
import { type AttemptResult, type ModelBackend, NO_USAGE, type BackendRequest, estimateMaxUsage } from './request.ts';

const INITIAL_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 60_000;
const MAX_CONSECUTIVE_OUTAGES = 3;

export type BilledResult = AttemptResult & { cost_usd: number };
export type ModelCaller = (request: BackendRequest, price: Price) => Promise<BilledResult>;

/**
 * Sends up to `model_concurrency` requests at a time, and reserves each attempt under the spend limit and
 * `providerLimits`. Stops sending after a fatal error or `MAX_CONSECUTIVE_OUTAGES` unavailable results.
 */
export function createMeteredCaller(
  context: Context,
  backend: ModelBackend,
  providerLimits: Limit[] = [],
): ModelCaller {
  const limitConcurrency = pLimit(context.config.model_concurrency);
  const budget = new Budget(context, [createSpendLimit(context), ...providerLimits]);
  const inFlightCalls = new Set<Promise<unknown>>();
  let outageCount = 0;
  let outageResult: AttemptResult | undefined;

  async function sendAttempt(request: BackendRequest, price: Price): Promise<BilledResult> {
    const reserveMaxCost = (): ReservationResult => budget.reserve(computeCallCost(price, estimateMaxUsage(request)));
    let reservationResult = reserveMaxCost();
    // A call in flight releases most of its reservation when it is settled.
    while (!reservationResult.ok && inFlightCalls.size > 0) {
      await Promise.race(inFlightCalls);
      reservationResult = reserveMaxCost();
    }
    if (!reservationResult.ok)
      return { kind: 'over_budget', problem: reservationResult.problem, usage: NO_USAGE, cost_usd: 0 };
    const { reservation } = reservationResult;
    const call: Promise<BilledResult> = backend(request)
      .then((result) => {
        const reportedCost = computeCallCost(price, result.usage);
        if (result.isUsageUnknown && reservation.usd >= reportedCost.usd)
          return { ...result, cost_usd: reservation.usd };
        budget.settle(reservation, reportedCost);
        return { ...result, cost_usd: reportedCost.usd };
      })
      .finally(() => inFlightCalls.delete(call));
    inFlightCalls.add(call);
    return await call;
  }

  async function sendWithRetries(request: BackendRequest, price: Price): Promise<BilledResult> {
    if (outageResult) return { ...outageResult, usage: NO_USAGE, cost_usd: 0 };
    let result = await sendAttempt(request, price);
    for (
      let retryCount = 0;
      retryCount < context.config.model_retries && result.retryInMs !== undefined;
      retryCount++
    ) {
      if (result.retryInMs > MAX_BACKOFF_MS) break;
      await setTimeout(Math.max(result.retryInMs, Math.min(INITIAL_BACKOFF_MS * 4 ** retryCount, MAX_BACKOFF_MS)));
      const retryResult = await sendAttempt(request, price);
      result = { ...retryResult, cost_usd: result.cost_usd + retryResult.cost_usd };
    }
    outageCount = result.kind === 'unavailable' ? outageCount + 1 : 0;
    if (result.isFatal || outageCount >= MAX_CONSECUTIVE_OUTAGES) outageResult = result;
    return result;
  }

  return (request, price) => limitConcurrency(sendWithRetries, request, price);
}

function computeCallCost(price: Price, usage: TokenUsage): Cost {
  return { usd: computeCost(price, usage), tokens: countPromptTokens(usage) + usage.outputTokens, calls: 1 };
}
