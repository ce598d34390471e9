import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import * as z from 'zod';
import { DreamError } from '../../base/errors.ts';
import type { Context } from '../../domain/context.ts';
import type { EvalPlan, EvalOptions } from '../../evaluate/plan.ts';
import { formatEvalEstimate, formatEvalRecord } from '../../reports/eval.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult, showProgress } from '../command.ts';
import { createStopSignal } from '../signals.ts';

const GATE_EXIT_CODES = { open: 0, closed: 1, paused: 3 };
const RAISE_CAP_FIX = 'Raise it with --max-total-usd, or with `dream config set eval_run_cost_cap_usd <dollars>`.';

interface EvalCommandFlags extends CommonFlags, EvalOptions {
  gate?: boolean;
  offline?: string | true;
  dryRun?: boolean;
  claudeBin?: string;
  maxTotalUsd?: number;
}

export function registerCommand(program: Command): void {
  const parseUsd = createNumberParser(z.number().positive(), 'Expected a USD amount greater than 0, such as 2.50.');
  const parseRunCount = createNumberParser(z.int().min(1).max(50), 'Expected an integer from 1 to 50.');
  const parseSeconds = createNumberParser(
    z.number().positive().max(86_400),
    'Expected a number of seconds greater than 0 and at most 86400.',
  );
  const gateOption = new Option(
    '--gate',
    'run nothing; print the gate as JSON and exit 0 (open), 1 (closed) or 3 (paused)',
  );
  defineCommand(program, {
    usage: 'eval',
    summary: 'Run coding tasks with and without learnings, on your own claude (paid)',
    example: 'dream eval --offline',
  })
    .option('--full', 'every task, a third arm with the facts pasted in, and a blind judge')
    .addOption(gateOption.conflicts(['full', 'offline', 'tasks']))
    .option('--offline [dir]', 'use canned sessions, in a temporary home; free')
    .option('--dry-run', 'print the tasks and the estimate, and run nothing')
    .option('--tasks <task...>', 'only these task ids, files or globs; the gate ignores the result')
    .option('--runs <n>', 'runs of each arm (default: 3)', parseRunCount)
    .option('--backbone <model>', "the agent's model (default: map_model)")
    .option('--judge-model <model>', "the judge's model (default: reduce_model)")
    .option('--claude-bin <path>', 'the claude executable (default: claude_path, else the one on PATH)')
    .option('--max-total-usd <usd>', 'the cost cap of the whole eval (default: eval_run_cost_cap_usd)', parseUsd)
    .option('--max-budget-usd <usd>', 'the cost cap of one session (default: 0.25)', parseUsd)
    .option('--timeout-s <seconds>', 'the timeout of one session (default: 300)', parseSeconds)
    .action((flags: EvalCommandFlags) => (flags.gate ? printGate(flags) : runEvalCommand(flags)));
}

function createNumberParser(schema: z.ZodType<number>, errorMessage: string): (text: string) => number {
  return (text) => {
    if (!schema.safeParse(Number(text)).success) throw new InvalidArgumentError(errorMessage);
    return Number(text);
  };
}

async function printGate(flags: EvalCommandFlags): Promise<void> {
  const { getCurrentGate } = await import('../../evaluate/gate-state.ts');
  const gate = getCurrentGate(openCliContext(flags));
  printResult({ json: true }, gate, () => []);
  process.exitCode = GATE_EXIT_CODES[gate.gate];
}

async function runEvalCommand(flags: EvalCommandFlags): Promise<void> {
  const { prepareOfflineEval } = await import('../../pipeline/eval-offline.ts');
  const { planEval } = await import('../../evaluate/plan.ts');
  const { estimateEval } = await import('../../evaluate/costs.ts');
  const { context, offline } =
    flags.offline === undefined
      ? { context: openCliContext(flags), offline: null }
      : prepareOfflineEval(process.env, flags.home, flags.offline);
  const { config } = context;
  if (flags.claudeBin)
    config.claude_path = flags.claudeBin.startsWith('~/') ? flags.claudeBin : resolve(flags.claudeBin);
  const plan = planEval(
    context,
    flags,
    { usd: flags.maxTotalUsd ?? config.eval_run_cost_cap_usd, fix: RAISE_CAP_FIX },
    offline,
  );
  const estimate = estimateEval(config, plan);
  const estimateLine = formatEvalEstimate(estimate, plan.cap.usd);
  const taskIds = plan.tasks.map(({ id }) => id);
  if (flags.dryRun)
    return printResult(flags, { dry_run: true, tasks: taskIds, ...estimate, cap_usd: plan.cap.usd }, () => [
      ...taskIds,
      estimateLine,
    ]);
  if (!offline) console.error(estimateLine);
  await executeEvalPlan(context, plan, flags);
}

async function executeEvalPlan(context: Context, plan: EvalPlan, flags: EvalCommandFlags): Promise<void> {
  const { EVAL_DEPENDENCIES } = await import('../../pipeline/eval-dependencies.ts');
  const { runEval } = await import('../../evaluate/run.ts');
  const { getCurrentGate } = await import('../../evaluate/gate-state.ts');
  const { getEvalDirectory } = await import('../../evaluate/records.ts');
  const { acquireRunLock } = await import('../../runs/storage.ts');
  const lock = await acquireRunLock(context.home);
  const record = await runEval(context, plan, {
    ...EVAL_DEPENDENCIES,
    signal: createStopSignal(),
    progress: showProgress,
  }).finally(() => lock.release());
  showProgress('');
  const gate = getCurrentGate(context);
  const outputDirectory = getEvalDirectory(context.home, record.id);
  const { failure } = record;
  // Under `--json`, a failure prints only the error document.
  if (!failure || (!flags.json && record.rows.length > 0))
    printResult(flags, { ...record, folder: outputDirectory, gate }, () =>
      formatEvalRecord(record, gate, outputDirectory),
    );
  if (failure) throw new DreamError(failure.code, failure.message, failure.fix);
}
