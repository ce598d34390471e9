import { ulid } from 'ulid';
import { formatUtcDay } from '../base/clock.ts';
import { toErrorDetails } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import type { EvalRecord, EvalRow } from '../domain/eval-record.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import { TrialRunner } from './trial-runner.ts';
import { createCannedAgent } from './canned-agent.ts';
import { createClaudeAgent } from './claude-agent.ts';
import { compareArms } from './compare.ts';
import { estimateEval } from './costs.ts';
import { BudgetExceededError, EvalBudget } from './budget.ts';
import { findLastPassedEval } from './gate.ts';
import { createJudge } from './judge.ts';
import { selectLiveLearnings, createSeededLearnings } from './learnings.ts';
import type { EvalPlan } from './plan.ts';
import {
  getArtifactsDirectory,
  createScratchDirectory,
  readEvals,
  removeScratchDirectories,
  saveEval,
} from './records.ts';
import { createEvalRow } from './rows.ts';
import { loadPrompt } from '../model/prompt.ts';
import { openStore, type Store } from '../learnings/store.ts';
import type { CorpusPipelineOptions, EvalDependencies } from './dependencies.ts';

interface RunEvalOptions extends EvalDependencies {
  signal: AbortSignal;
  progress: (message: string) => void;
}

interface EvalRunState extends CorpusPipelineOptions, RunEvalOptions {
  plan: EvalPlan;
  record: EvalRecord;
  store: Store;
  /** The journal sequence number at the last eval that passed. */
  lastPassedSeq: number;
}

/** Runs `plan` and saves its record, also after a failure or an interruption. The caller holds the run lock. */
export async function runEval(context: Context, plan: EvalPlan, options: RunEvalOptions): Promise<EvalRecord> {
  const { home } = context;
  const estimate = estimateEval(context.config, plan);
  const store = openStore(context);
  const lastPassedSeq = findLastPassedEval(readEvals(home))?.store_seq ?? 0;
  const record = createInitialRecord(context.now(), plan, store, estimate.usd);
  const budget = new EvalBudget(context, plan.cap);
  saveEval(home, record);
  try {
    const directories = {
      scratchDirectory: createScratchDirectory(home),
      artifactsDirectory: getArtifactsDirectory(home, record.id),
    };
    const state = {
      context,
      plan,
      offline: plan.offline,
      record,
      store,
      lastPassedSeq,
      budget,
      ...directories,
      ...options,
    };
    const runner = createTrialRunner(state);
    budget.requireAvailable(estimate.needed_usd);
    for (const task of plan.tasks) record.rows.push(await runTask(state, runner, task));
    runner.assertAnyTrialExecuted();
    record.status = 'complete';
  } catch (error) {
    if (!options.signal.aborted) {
      record.status = error instanceof BudgetExceededError ? 'budget_abort' : 'harness_broken';
      record.failure = toErrorDetails(error);
    }
  }
  record.cost_usd = budget.spentUsd;
  saveEval(home, record);
  removeScratchDirectories(home);
  return record;
}

function createInitialRecord(now: Date, plan: EvalPlan, store: Store, estimated_usd: number): EvalRecord {
  return {
    id: `${formatUtcDay(now)}-${ulid()}`,
    at: now.toISOString(),
    suite: plan.suite,
    model: plan.model,
    runs: plan.runs,
    offline: plan.offline !== null,
    counts_for_gate: plan.countsForGate,
    store_seq: store.transactions.at(-1)?.seq ?? 0,
    status: 'interrupted',
    failure: null,
    estimated_usd,
    cost_usd: 0,
    prompts: {},
    rows: [],
  };
}

function createTrialRunner(state: EvalRunState): TrialRunner {
  const { context, plan, budget, record } = state;
  const agent = plan.offline ? createCannedAgent(plan.offline) : createClaudeAgent(state);
  if (!plan.judgeModel) return new TrialRunner({ ...state, agent, judge: null });
  const prompt = loadPrompt('judge');
  record.prompts.judge = prompt.hash;
  return new TrialRunner({ ...state, agent, judge: createJudge(context, plan.judgeModel, prompt, budget) });
}

async function runTask(state: EvalRunState, runner: TrialRunner, task: EvalTask): Promise<EvalRow> {
  const { context, plan, store, record, lastPassedSeq } = state;
  const now = context.now();
  const learnings = [...createSeededLearnings(task, now), ...selectLiveLearnings(context, store, task, lastPassedSeq)];
  let dreamed: EvalRow['dreamed'] = null;
  if (task.kind === 'dreamed') {
    state.progress(`${task.id}: learning from its transcripts`);
    const { signal, noise } = await state.runCorpusPipeline(state, task);
    Object.assign(record.prompts, signal.prompts);
    dreamed = { signal: signal.learnings.length, noise: noise.learnings.length };
    const error = signal.error ?? noise.error;
    if (error) return createEvalRow(plan, task, [], { dreamed, error, regression: null });
    learnings.push(...signal.learnings.map((learning) => ({ ...learning, last_verified: now.toISOString() })));
  }
  const comparisonResult = await compareArms({ plan, runner, store, task, learnings });
  return createEvalRow(plan, task, runner.listTrials(task), { ...comparisonResult, dreamed });
}
