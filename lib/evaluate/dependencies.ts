import type { HomePaths } from '../base/paths.ts';
import type { Context } from '../domain/context.ts';
import type { DreamedTask } from '../domain/eval-task.ts';
import type { Learning } from '../domain/learning.ts';
import type { EvalBudget } from './budget.ts';

export interface CorpusPipelineOptions {
  context: Context;
  budget: EvalBudget;
  offline: string | null;
  scratchDirectory: string;
  artifactsDirectory: string;
}

export interface CorpusPipelineResult {
  learnings: Learning[];
  /** The error message if the pipeline did not process the whole corpus, otherwise null. */
  error: string | null;
  prompts: Record<string, string>;
  cost_usd: number;
}

/** Functions from layers that `evaluate/` may not import. */
export interface EvalDependencies {
  createHookSettings: (home: HomePaths, guard: boolean) => { hooks: Record<string, object[]> };
  runCorpusPipeline: (
    options: CorpusPipelineOptions,
    task: DreamedTask,
  ) => Promise<{ signal: CorpusPipelineResult; noise: CorpusPipelineResult }>;
  formatEstimate: (estimate: { sessions: number; usd: number }, capUsd: number) => string;
}
