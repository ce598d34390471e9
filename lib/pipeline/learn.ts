import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { runAnalysis } from '../analyze/run.ts';
import { needsImmediateAnalysis } from '../analyze/urgency.ts';
import { formatUtcDay, getHoursSince, HOUR_MS } from '../base/clock.ts';
import { parseJson } from '../base/json.ts';
import { acquireLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import { loadConfig } from '../config/load.ts';
import type { Context, StepContext } from '../domain/context.ts';
import type { Evidence } from '../domain/evidence.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../domain/outcome.ts';
import type { Run } from '../domain/run.ts';
import { readAnalysisState } from '../evidence/candidates.ts';
import { refreshHealth } from '../health/state.ts';
import { mineTranscripts } from '../mine/mine.ts';
import type { MiningSummary } from '../mine/transcript-scan.ts';
import { syncHooks } from '../install/hooks.ts';
import { loadIndex } from '../recall/load-index.ts';
import { type LearnRequest, listLearnRequestPaths } from '../runs/learn-requests.ts';
import { pruneLearnRuns, readRuns } from '../runs/storage.ts';
import { type ActiveRun, withRun } from './lifecycle.ts';
import { runStep } from './step.ts';

// Longer than a nightly run. After a timeout the requests stay on disk for the next run.
const LOCK_TIMEOUT_MS = 6 * HOUR_MS;
// During an outage, each turn would otherwise repeat the failed requests.
const MODEL_BACKOFF_HOURS = 0.25;

const requestSchema: z.ZodType<LearnRequest> = z.object({
  session: z.string(),
  transcriptPath: z.string().nullable(),
  isSessionEnd: z.boolean(),
});

/** Mines, analyzes and integrates what is new in all sessions. Handles pending requests too. */
export function runLearn(context: Context, progress: StepContext['progress']): Promise<Run> {
  return withLearnRun(context, undefined, async (stepContext, run) => {
    const requestPaths = listLearnRequestPaths(context.home);
    await runLearnSteps({ ...stepContext, progress }, run, null);
    deleteFiles(requestPaths);
  });
}

/**
 * Handles the hooks' requests. At most one process waits for the run lock. Any other exits at once: its request was
 * saved before it started, so the waiting process will read it. `onTimeout` must end the process.
 */
export async function serveLearnRequests(context: Context, onTimeout: () => void): Promise<void> {
  const { home } = context;
  const waiterLock = await acquireLock(join(home.state, 'learn-waiter.lock'), 0);
  if (!waiterLock) return;
  if (listLearnRequestPaths(home).length === 0) {
    waiterLock.release();
    // A process that found the lock held in the meantime has saved a request.
    return listLearnRequestPaths(home).length > 0 ? serveLearnRequests(context, onTimeout) : undefined;
  }
  await withLearnRun(context, LOCK_TIMEOUT_MS, async (stepContext, run) => {
    waiterLock.release();
    const { config } = stepContext;
    setTimeout(onTimeout, config.step_timeout_seconds * 1000).unref();
    const requestPaths = listLearnRequestPaths(home);
    if (config.learn_between_nights) await runLearnSteps(stepContext, run, readRequests(requestPaths));
    deleteFiles(requestPaths);
  });
}

async function withLearnRun(
  context: Context,
  lockTimeoutMs: number | undefined,
  work: (context: StepContext, run: ActiveRun) => Promise<void>,
): Promise<Run> {
  const { home } = context;
  const day = formatUtcDay(context.now());
  const plan = { kind: 'learn', day, offline: false, signal: new AbortController().signal, lockTimeoutMs } as const;
  const { run } = await withRun(context, plan, (activeRun) => {
    pruneLearnRuns(home);
    // The settings may have changed while this process waited. A batch would delay the response by hours.
    const config = { ...loadConfig(home), use_batches: false };
    const options = { run: activeRun.id, day, offline: null, slugs: null, dryRun: false, progress() {} };
    return work({ ...context, ...options, config, isIncremental: true }, activeRun);
  });
  refreshHealth(context);
  return run;
}

/** Null `requests` stand for all sessions. */
async function runLearnSteps(context: StepContext, run: ActiveRun, requests: LearnRequest[] | null): Promise<void> {
  let summary: Awaited<ReturnType<typeof mineTranscripts>> | undefined;
  await run.recordStep('mine', async () => {
    if (!context.config.enabled) return createSkippedOutcome('disabled');
    const paths = requests?.map(({ transcriptPath }) => transcriptPath);
    summary = await mineTranscripts(context, paths?.every((path) => path !== null) ? paths : undefined);
    return createSuccessOutcome({ counts: summary.counts, problems: summary.problems });
  });
  if (!summary) return;
  const { sessions, failedCallCount } = summary;
  await run.recordStep('analyze', () =>
    runAnalysis(context, {
      includeLocalMistakes: failedCallCount > 0 || wasPreviousRunInterrupted(context.home),
      selectEvidence: (queued) => selectModelEvidence(context, queued, requests, sessions),
    }),
  );
  await run.recordStep('integrate', () => runStep('integrate', context));
  // The run may have enforced or retired a check.
  syncHooks(context);
  for (const project of new Set(sessions.map((session) => session.project)))
    await loadIndex(context, project, () => []);
}

/** The evidence to send now, or null to leave the model out. An older backlog is left to the nightly run. */
function selectModelEvidence(
  { home, now }: Pick<StepContext, 'home' | 'now'>,
  recentEvidence: readonly Evidence[],
  requests: readonly LearnRequest[] | null,
  minedSessions: MiningSummary['sessions'],
): Evidence[] | null {
  const batchedIds = new Set(readAnalysisState(home).batched.flatMap((chunk) => chunk.map(({ id }) => id)));
  const queued = recentEvidence.filter(({ id }) => !batchedIds.has(id));
  if (requests === null) return queued;
  if (isModelInBackoff(home, now())) return null;
  const sessionIds = new Set([...requests.map(({ session }) => session), ...minedSessions.map(({ id }) => id)]);
  const endedIds = new Set(requests.flatMap(({ session, isSessionEnd }) => (isSessionEnd ? [session] : [])));
  const occursIn = (ids: ReadonlySet<string>, { sightings }: Evidence): boolean =>
    sightings.some(({ session }) => ids.has(session));
  const byProject = Map.groupBy(
    queued.filter((item) => occursIn(sessionIds, item)),
    ({ project }) => project,
  );
  const selected = [...byProject.values()]
    .filter((items) => needsImmediateAnalysis(items) || items.some((item) => occursIn(endedIds, item)))
    .flat();
  return selected.length > 0 ? selected : null;
}

/** That run may have mined failed calls and not analyzed them. The last record is the current run's. */
function wasPreviousRunInterrupted(home: HomePaths): boolean {
  return readRuns(home).runs.at(-2)?.state === 'interrupted';
}

function isModelInBackoff(home: HomePaths, now: Date): boolean {
  return readRuns(home).runs.some(({ kind, started_at, steps }) => {
    const hasFailed = steps.some(({ name, status }) => name === 'analyze' && status === 'failed');
    return kind === 'learn' && hasFailed && Math.abs(getHoursSince(started_at, now)) < MODEL_BACKOFF_HOURS;
  });
}

// An unreadable request names no transcript, so all transcripts are checked.
function readRequests(paths: readonly string[]): LearnRequest[] {
  return paths.map((path) => {
    const parsed = parseJson(readText(path) ?? '', requestSchema);
    return parsed.ok ? parsed.value : { session: '', transcriptPath: null, isSessionEnd: false };
  });
}

function deleteFiles(paths: readonly string[]): void {
  for (const path of paths) rmSync(path, { force: true });
}
