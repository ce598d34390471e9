import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { decodeTime, isValid, ulid } from 'ulid';
import { isDeepStrictEqual } from 'node:util';
import { DreamError } from '../base/errors.ts';
import { parseJson, writeJson } from '../base/json.ts';
import { acquireLock, isLocked, type Lock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames, readText } from '../base/read.ts';
import { type Problem, type Run, runSchema } from '../domain/run.ts';

// Long enough for the processes of a run that was just killed to exit.
const LOCK_TIMEOUT_MS = 1000;
const MAX_IDLE_LEARN_RUNS = 5;

export interface RunHistory {
  /** Oldest first. */
  runs: Run[];
  /** Paths of the unparsable records. They are history only, so they block no run. */
  corruptPaths: string[];
}

export function getRunsDirectory(home: HomePaths): string {
  return join(home.state, 'runs');
}

/** A ULID that sorts after every recorded run, even one from a system clock that was ahead. */
export function createRunId(home: HomePaths): string {
  const lastId = listFileNames(getRunsDirectory(home), '.json')
    .map((name) => basename(name, '.json'))
    .findLast(isValid);
  return ulid(Math.max(Date.now(), lastId ? decodeTime(lastId) + 1 : 0));
}

export function saveRun(home: HomePaths, run: Run): void {
  writeJson(join(getRunsDirectory(home), `${run.id}.json`), run);
}

/** A record that says `running` while the run lock is free is reported as `interrupted`. */
export function readRuns(home: HomePaths): RunHistory {
  const wasLocked = isLocked(getRunLockPath(home));
  const { runs, corruptPaths } = readRecords(home);
  const runningRuns = runs.filter((run) => run.state === 'running');
  // The lock is checked before and after, since a run may start or end while the records are read.
  const activeRun =
    runningRuns.length > 0 && (wasLocked || isLocked(getRunLockPath(home))) ? runningRuns.at(-1) : undefined;
  return { runs: runs.map((run) => (run === activeRun ? run : markInterruptedIfRunning(run))), corruptPaths };
}

/**
 * Excludes concurrent runs of any kind. `dream learn` starts unprompted and is short, so other runs wait for it beyond
 * `timeoutMs`. Marks the records of terminated runs as `interrupted`.
 */
export async function acquireRunLock(home: HomePaths, timeoutMs: number = LOCK_TIMEOUT_MS): Promise<Lock> {
  let lock = await acquireLock(getRunLockPath(home), 0);
  for (let isRetry = false; !lock; isRetry = true) {
    const isLearning = listRunningRuns(home).at(-1)?.kind === 'learn';
    lock = await acquireLock(getRunLockPath(home), isRetry ? LOCK_TIMEOUT_MS : timeoutMs);
    if (isRetry && !isLearning) break;
  }
  const runningRuns = listRunningRuns(home);
  if (!lock) {
    const lockOwner = runningRuns.at(-1);
    const details = lockOwner ? ` (process ${lockOwner.pid}, started ${lockOwner.started_at})` : '';
    throw new DreamError(
      'already_running',
      `Another run is already in progress in ${home.root}${details}.`,
      'Wait for it to end. `dream status` shows its progress.',
    );
  }
  for (const run of runningRuns) saveRun(home, markInterruptedIfRunning(run));
  return lock;
}

/** Keeps the `learn` runs that applied a proposal, and the last `MAX_IDLE_LEARN_RUNS` others. */
export function pruneLearnRuns(home: HomePaths): void {
  const idleRuns = readRecords(home).runs.filter(
    ({ kind, steps }) => kind === 'learn' && !steps.some(({ name, counts }) => name === 'integrate' && counts.applied),
  );
  for (const { id } of idleRuns.slice(0, -MAX_IDLE_LEARN_RUNS)) rmSync(join(getRunsDirectory(home), `${id}.json`));
}

/** An error message from a model or a detector may quote its input. The problem's `code` and `fix` are retained. */
export function eraseErrorMessages(home: HomePaths): void {
  const { runs } = readRecords(home);
  const eraseMessage = (problem: Problem): Problem =>
    problem.severity === 'red' || problem.code === 'detector_failed'
      ? { ...problem, message: `Error ${problem.code}; \`dream forget\` erased its message.` }
      : problem;
  for (const run of runs) {
    const steps = run.steps.map((step) => ({ ...step, problems: step.problems.map(eraseMessage) }));
    if (!isDeepStrictEqual(steps, run.steps)) saveRun(home, { ...run, steps });
  }
}

function listRunningRuns(home: HomePaths): Run[] {
  return readRecords(home).runs.filter((run) => run.state === 'running');
}

function getRunLockPath(home: HomePaths): string {
  return join(home.state, 'run.lock');
}

function markInterruptedIfRunning(run: Run): Run {
  return run.state === 'running' ? { ...run, state: 'interrupted' } : run;
}

// Ids are monotonic, so name order is the order of the runs, regardless of the clock.
function readRecords(home: HomePaths): RunHistory {
  const history: RunHistory = { runs: [], corruptPaths: [] };
  for (const name of listFileNames(getRunsDirectory(home), '.json')) {
    const path = join(getRunsDirectory(home), name);
    const parsed = parseJson(readText(path) ?? '', runSchema);
    if (parsed.ok) history.runs.push(parsed.value);
    else history.corruptPaths.push(path);
  }
  return history;
}
