import { sumValues } from '../base/collections.ts';
import { DreamError } from '../base/errors.ts';
import type { Config } from '../domain/config.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import {
  computeCost,
  estimateTokens,
  type Price,
  findPrice,
  createUnknownPriceProblem,
  type TokenUsage,
} from '../model/prices.ts';
import { listArms, type EvalPlan } from './plan.ts';

/** The output token limit of an agent, of the judge, and of the pipeline in a dreamed task. */
export const MAX_OUTPUT_TOKENS = 8000;

// Assumptions for the estimate. The cost caps do not depend on them.
const ESTIMATED_SESSION_USAGE: TokenUsage = {
  inputTokens: 0,
  cacheWriteTokens: 6000,
  cacheReadTokens: 25_000,
  outputTokens: 1200,
};
const ESTIMATED_JUDGE_USAGE: TokenUsage = { inputTokens: 1500, outputTokens: 400 };
const ESTIMATED_PIPELINE_USAGE: TokenUsage = { inputTokens: 12_000, outputTokens: 4000 };

// The client's system prompt and tools, the delivered learnings, and the agent's maximum output within `sessionCapUsd`.
const MAX_CONTEXT_TOKENS = 50_000;
// Covers the few model calls of a small corpus. Its cost is the pipeline's `daily_cost_cap_usd`.
const MAX_PIPELINE_USAGE: TokenUsage = { inputTokens: 60_000, outputTokens: 3 * MAX_OUTPUT_TOKENS };

export interface EvalEstimate {
  sessions: number;
  usd: number;
  /** The budget required to finish: `usd` plus the maximum session cost, which the last session reserves. */
  needed_usd: number;
}

export function estimateEval(config: Config, plan: EvalPlan): EvalEstimate {
  const { tasks, runs, judgeModel } = plan;
  const sessionsPerTask = runs * listArms(plan).length;
  const sessions = tasks.length * sessionsPerTask;
  if (plan.offline) return { sessions, usd: 0, needed_usd: 0 };
  const price = requirePrice(config, plan.model);
  const usd = sumValues(
    tasks.map((task) => {
      const sessionCostUsd = computeCost(price, { ...ESTIMATED_SESSION_USAGE, inputTokens: estimateTaskTokens(task) });
      const judgeCostUsd =
        judgeModel && task.criteria.length > 0
          ? computeCost(requirePrice(config, judgeModel), ESTIMATED_JUDGE_USAGE)
          : 0;
      return (
        sessionsPerTask * (sessionCostUsd + judgeCostUsd) +
        (task.kind === 'dreamed' ? computePipelineCost(config, ESTIMATED_PIPELINE_USAGE) : 0)
      );
    }),
  );
  return {
    sessions,
    usd,
    needed_usd: usd + Math.max(...tasks.map((task) => estimateMaxSessionCost(config, plan, task))),
  };
}

/** The client checks `sessionCapUsd` only after each model call, so a session can exceed it by one call. */
export function estimateMaxSessionCost(config: Config, plan: EvalPlan, task: EvalTask): number {
  const cacheWriteTokens = MAX_CONTEXT_TOKENS + estimateTaskTokens(task);
  const lastCallUsage = { inputTokens: 0, cacheWriteTokens, outputTokens: MAX_OUTPUT_TOKENS };
  return plan.sessionCapUsd + computeCost(requirePrice(config, plan.model), lastCallUsage);
}

export function getCorpusBudget(config: Config): number {
  return computePipelineCost(config, MAX_PIPELINE_USAGE);
}

export function requirePrice(config: Config, model: string): Price {
  const price = findPrice(config, model);
  if (price) return price;
  const { code, message, fix } = createUnknownPriceProblem(model);
  throw new DreamError(code, message, fix);
}

function computePipelineCost(config: Config, usage: TokenUsage): number {
  return Math.max(
    ...[config.map_model, config.reduce_model].map((model) => computeCost(requirePrice(config, model), usage)),
  );
}

function estimateTaskTokens({ prompt, fixture }: EvalTask): number {
  return estimateTokens(prompt + JSON.stringify(fixture));
}
