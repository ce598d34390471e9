import { cpSync, existsSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { getProjectsRoot } from '../agents/registry.ts';
import { formatUtcDay } from '../base/clock.ts';
import { resolveEnvironment } from '../base/environment.ts';
import { writeJson } from '../base/json.ts';
import { readText } from '../base/read.ts';
import { type Config, configSchema } from '../domain/config.ts';
import type { StepContext } from '../domain/context.ts';
import type { DreamedTask } from '../domain/eval-task.ts';
import type { Outcome } from '../domain/run.ts';
import { getConnectionEnv } from '../evaluate/confinement.ts';
import { getCorpusBudget, MAX_OUTPUT_TOKENS } from '../evaluate/costs.ts';
import type { CorpusPipelineOptions, CorpusPipelineResult } from '../evaluate/dependencies.ts';
import { toVariables } from '../model/credentials.ts';
import { requireEvalCredentials } from '../model/destination.ts';
import { getSpendSummary } from '../model/spend.ts';
import { readProposals } from '../proposals/storage.ts';
import { openStore } from '../learnings/store.ts';
import { runStep } from './step.ts';

/** Runs the pipeline on both corpora of `task`. `noise_corpus` counts only if it yields learnings twice in a row. */
export async function runCorpusPipeline(
  options: CorpusPipelineOptions,
  task: DreamedTask,
): Promise<{ signal: CorpusPipelineResult; noise: CorpusPipelineResult }> {
  const budgetUsd = options.offline ? 0 : getCorpusBudget(options.context.config);
  const runCorpus = (name: string, transcriptPaths: readonly string[]): Promise<CorpusPipelineResult> =>
    options.budget.runWithAllCaps(budgetUsd, () =>
      runCorpusSteps(
        createCorpusContext(options, transcriptPaths, budgetUsd),
        join(options.artifactsDirectory, task.id, 'mining', `${name}.json`),
      ),
    );
  const signal = await runCorpus('signal', task.transcript_corpus);
  const noise = await runCorpus('noise-1', task.noise_corpus);
  return { signal, noise: noise.learnings.length === 0 ? noise : await runCorpus('noise-2', task.noise_corpus) };
}

async function runCorpusSteps(stepContext: StepContext, reportPath: string): Promise<CorpusPipelineResult> {
  const steps: Record<string, Outcome> = {};
  for (const name of ['mine', 'analyze', 'integrate']) steps[name] = await runStep(name, stepContext);
  const learnings = openStore(stepContext).listLive(stepContext.config);
  writeJson(reportPath, { steps, proposals: readProposals(stepContext.home), learnings });
  const problems = Object.values(steps).flatMap((step) => step.problems);
  const problem = problems.find(({ severity }) => severity === 'red') ?? steps.analyze?.problems[0];
  return {
    learnings,
    error: problem ? `The pipeline did not finish: ${problem.message}` : null,
    prompts: steps.analyze?.prompts ?? {},
    cost_usd: getSpendSummary(stepContext).today,
  };
}

/** Uses a new temporary home, and the last timestamp in `transcriptPaths` as its clock, so the corpus never ages. */
function createCorpusContext(
  { context, offline, scratchDirectory }: CorpusPipelineOptions,
  transcriptPaths: readonly string[],
  budgetUsd: number,
): StepContext {
  const timestamps = transcriptPaths.flatMap((path) => readText(path)?.match(/(?<="timestamp": ?")\d{4}-[^"]+/g) ?? []);
  const DREAM_NOW = timestamps.sort().at(-1) ?? context.now().toISOString();
  const environment = resolveEnvironment({ HOME: mkdtempSync(join(scratchDirectory, 'corpus-home-')), DREAM_NOW });
  for (const [index, path] of transcriptPaths.entries()) {
    cpSync(path, join(getProjectsRoot(environment), `corpus-${index}`, basename(path)));
  }
  if (existsSync(context.home.instructions)) {
    cpSync(context.home.instructions, environment.home.instructions, { dereference: true });
  }
  const env = offline ? {} : { ...getConnectionEnv(context), ...toVariables(requireEvalCredentials(context)) };
  const stepOptions = {
    run: 'eval',
    day: formatUtcDay(DREAM_NOW),
    offline,
    slugs: null,
    dryRun: false,
    progress: () => {},
  };
  return { ...environment, ...stepOptions, env, config: createCorpusConfig(context.config, budgetUsd) };
}

// The user's models and prices, with the default policy checks.
function createCorpusConfig(
  { map_model, reduce_model, model_effort, model_retries, cost_pricing }: Config,
  budgetUsd: number,
): Config {
  return configSchema.parse({
    map_model,
    reduce_model,
    model_effort,
    model_retries,
    cost_pricing,
    max_output_tokens: MAX_OUTPUT_TOKENS,
    daily_cost_cap_usd: budgetUsd,
    optimistic_integration: { enabled: 'active', dwell_hours: 0 },
  });
}
