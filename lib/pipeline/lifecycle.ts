import type { Environment } from '../base/environment.ts';
import type { Lock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { toErrorDetails } from '../base/errors.ts';
import { createFailedOutcome } from '../domain/outcome.ts';
import { refreshHealth } from '../health/state.ts';
import { FORGET_STEP } from '../runs/pending-forget.ts';
import { recordClockReading } from '../journal/clock-readings.ts';
import type { Outcome, Run, StepRecord } from '../domain/run.ts';
import { readJournals } from '../journal/read.ts';
import { createRunId, readRuns, saveRun, acquireRunLock } from '../runs/storage.ts';
import { resumeForget } from './erase.ts';
import { captureOutcome } from './step.ts';

export interface RunPlan extends Pick<Run, 'kind' | 'day' | 'offline'> {
  /** Ends the run as `aborted`. The callback of `withRun` must return promptly after the abort. */
  signal: AbortSignal;
  /** How long to wait for another run to end. */
  lockTimeoutMs?: number | undefined;
}

export interface ActiveRun {
  id: string;
  lock: Lock;
  /** Records the start and the outcome of step `name`. An error from `execute` becomes a failed outcome. */
  recordStep: (name: string, execute: () => Promise<Outcome>) => Promise<StepRecord>;
}

/** Calls `callback` under the run lock. The run record is saved at each transition, so it is accurate after a kill. */
export async function withRun<T>(
  environment: Environment,
  { signal, lockTimeoutMs, ...plan }: RunPlan,
  callback: (run: ActiveRun) => Promise<T>,
): Promise<{ run: Run; result: T }> {
  const { home, now } = environment;
  const lock = await acquireRunLock(home, lockTimeoutMs);
  let run: Run = {
    id: createRunId(home),
    ...plan,
    started_at: now().toISOString(),
    ended_at: null,
    state: 'running',
    pid: process.pid,
    current_step: null,
    steps: [],
    hidden: false,
  };
  const updateRun = (fields: Partial<Run>): void => {
    run = { ...run, ...fields };
    saveRun(home, run);
  };
  const recordRunStep: ActiveRun['recordStep'] = async (name, execute) => {
    updateRun({ current_step: name });
    const record = await measureStep(name, execute);
    // An aborted step has no outcome of its own; `current_step` keeps its name.
    if (!signal.aborted || record.status !== 'failed') updateRun({ current_step: null, steps: [...run.steps, record] });
    return record;
  };
  const finishPendingForget = (): void => {
    try {
      resumeForget(environment);
    } catch (error) {
      const steps = [{ name: FORGET_STEP, duration_ms: 0, ...createFailedOutcome(toErrorDetails(error)) }];
      try {
        updateRun({ state: 'failed', ended_at: now().toISOString(), steps });
        refreshHealth(environment);
      } catch {
        // On a full disk these writes fail too, and must not replace `error`.
      }
      throw error;
    }
  };

  try {
    // Before `callback`, which could otherwise mine or send the data that the user is erasing.
    finishPendingForget();
    const earlierRunTimes = readRuns(home).runs.map(({ started_at }) => started_at);
    updateRun({});
    recordClockReading(home, now(), earlierRunTimes, () => readHighestSeq(home));
    const result = await callback({ id: run.id, lock, recordStep: recordRunStep });
    const hasFailedStep = run.steps.some(({ status }) => status === 'failed');
    updateRun({
      state: signal.aborted ? 'aborted' : hasFailedStep ? 'failed' : 'completed',
      ended_at: now().toISOString(),
    });
    return { run, result };
  } finally {
    lock.release();
  }
}

export async function measureStep(name: string, execute: () => Promise<Outcome>): Promise<StepRecord> {
  const startMs = performance.now();
  const outcome = await captureOutcome(execute);
  return { name, duration_ms: Math.round(performance.now() - startMs), ...outcome };
}

function readHighestSeq(home: HomePaths): number {
  try {
    return Math.max(0, ...readJournals(home).map(({ lines }) => lines.at(-1)?.transaction.seq ?? 0));
  } catch {
    // The steps that need the journal report why it is unreadable.
    return 0;
  }
}
