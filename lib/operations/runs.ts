import { setTimeout } from 'node:timers/promises';
import type { Environment } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { getPackagePath } from '../base/package-root.ts';
import type { HomePaths } from '../base/paths.ts';
import type { ConsolidationRecord } from '../domain/consolidation.ts';
import type { Run } from '../domain/run.ts';
import { readConsolidationRecords } from '../consolidate/storage.ts';
import { readRuns, saveRun } from '../runs/storage.ts';
import { findByIdPrefix } from '../learnings/find-by-id.ts';
import { type CommandLine, getDreamCommand, parseCommandError, runChildCommand } from './child-command.ts';

const POLL_INTERVAL_MS = 100;

/** Starts `dream-daily`, and returns its record once it exists. */
export function startPipeline(environment: Environment): Promise<Run> {
  return startChildCommand(environment, 'night', [getPackagePath('bin/dream-daily')], (run) => run);
}

/** Starts `dream consolidate`, and returns its consolidation record once it exists. */
export function startConsolidation(environment: Environment): Promise<ConsolidationRecord> {
  const readStartedRecord = ({ id }: Run): ConsolidationRecord | undefined =>
    readConsolidationRecords(environment.home).find(({ dream_id }) => dream_id === id);
  return startChildCommand(environment, 'consolidate', getDreamCommand('consolidate'), readStartedRecord);
}

async function startChildCommand<T>(
  environment: Environment,
  kind: Run['kind'],
  commandLine: CommandLine,
  readResult: (run: Run) => T | undefined,
): Promise<T> {
  const { home } = environment;
  const earlierRunIds = new Set(readRuns(home).runs.map(({ id }) => id));
  const child = runChildCommand(environment, commandLine);
  for (;;) {
    const exitResult = await Promise.race([child, setTimeout(POLL_INTERVAL_MS, null)]);
    const run = readRuns(home).runs.find((candidate) => candidate.kind === kind && !earlierRunIds.has(candidate.id));
    const result = run && readResult(run);
    if (result) return result;
    if (exitResult) throw parseCommandError(exitResult);
  }
}

/** Sends SIGTERM to a run, whichever process started it. The run retains its completed work and ends as `aborted`. */
export function stopRun(home: HomePaths, idPrefix: string): Run {
  const run = findRun(home, idPrefix);
  if (run.state !== 'running') {
    throw new DreamError(
      'not_running',
      `Run ${run.id} has ended already: expected state running, got ${run.state}.`,
      'There is nothing to stop.',
    );
  }
  process.kill(run.pid, 'SIGTERM');
  return run;
}

/** Health and the journal still count a hidden run. */
export function hideRun(home: HomePaths, idPrefix: string, hidden: boolean): Run {
  const run = { ...findRun(home, idPrefix), hidden };
  if (run.state === 'running') {
    throw new DreamError(
      'already_running',
      `Run ${run.id} cannot be hidden while it is running.`,
      'Stop it, or wait for it to end.',
    );
  }
  saveRun(home, run);
  return run;
}

export function findRun(home: HomePaths, idPrefix: string): Run {
  return findByIdPrefix(readRuns(home).runs, idPrefix, 'run', 'GET /api/runs');
}
