import { appendFileSync, existsSync } from 'node:fs';
import { getHoursSince } from '../base/clock.ts';
import { PRIVATE_FILE_MODE } from '../base/write.ts';
import type { Health } from '../domain/health.ts';
import type { Run, StepRecord } from '../domain/run.ts';
import { formatStepSummary } from '../reports/steps.ts';
import { LOG_HEADER } from '../runs/owned-files.ts';
import { readRuns } from '../runs/storage.ts';
import { refreshHealth } from '../health/state.ts';
import { type PipelineOptions, assertOfflineHome } from './options.ts';
import { PIPELINE_STEPS } from './plan.ts';
import { type ActiveRun, withRun } from './lifecycle.ts';
import { getRunLogPath, type StepControl, StepRunner } from './step-process.ts';

const DUE_AFTER_HOURS = 20;
const RETRY_AFTER_HOURS = 4;

export interface PipelineCallbacks extends StepControl {
  onStepEnd: (step: StepRecord) => void;
}

export async function runPipeline(
  options: PipelineOptions,
  callbacks: PipelineCallbacks,
): Promise<{ run: Run; health: Health }> {
  const { environment, day, offline } = options;
  assertOfflineHome(options);
  const plan = { kind: 'night', day, offline: offline !== null, signal: callbacks.signal } as const;
  const { run } = await withRun(environment, plan, (activeRun) => runSteps(options, activeRun, callbacks));
  return { run, health: refreshHealth(environment) };
}

/** Runs every step, even after an earlier step has failed. */
async function runSteps(options: PipelineOptions, activeRun: ActiveRun, callbacks: PipelineCallbacks): Promise<void> {
  await using runner = new StepRunner(options, activeRun, callbacks);
  for (const name of PIPELINE_STEPS) {
    if (callbacks.signal.aborted) return;
    const step = await activeRun.recordStep(name, () => runner.runStep(name));
    if (callbacks.signal.aborted) return;
    const line = `${options.environment.now().toISOString()} ${formatStepSummary(step)}\n`;
    // A sync that receives a forget deletes the log.
    const logPath = getRunLogPath(options);
    appendFileSync(logPath, existsSync(logPath) ? line : LOG_HEADER + line, { mode: PRIVATE_FILE_MODE });
    callbacks.onStepEnd(step);
  }
}

/** For schedulers that start the pipeline more often than nightly, to catch up on a missed nightly run. */
export function isRunDue({ environment }: PipelineOptions): boolean {
  return !readRuns(environment.home).runs.some(({ kind, state, started_at }) => {
    const ageHours = getHoursSince(started_at, environment.now());
    // A run in the future comes from a clock that was wrong, and must not postpone later runs.
    return (
      kind === 'night' && ageHours >= 0 && ageHours < (state === 'completed' ? DUE_AFTER_HOURS : RETRY_AFTER_HOURS)
    );
  });
}
