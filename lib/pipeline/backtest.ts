import { finalizeDrafts } from '../proposals/finalize.ts';
import { createLocalDrafts } from '../analyze/local/drafts.ts';
import { compareByTime, CallHistory } from '../analyze/local/call-history.ts';
import { DAY_MS, formatUtcDay, HOUR_MS } from '../base/clock.ts';
import type { Activity, CallActivity } from '../domain/activity.ts';
import { createBatchId } from '../domain/batch.ts';
import type { Config } from '../domain/config.ts';
import type { Learning } from '../domain/learning.ts';
import { appliesToProject } from '../domain/scope.ts';
import type { Transaction } from '../domain/transaction.ts';
import { integrateBatch } from '../integrate/batch.ts';
import type { BacktestResult, BacktestWarning } from '../domain/backtest.ts';
import { createMemoryWriter } from '../learnings/transact.ts';
import { Store } from '../learnings/store.ts';
import { compileMistake, compileTrigger } from '../triggers/compile.ts';
import { createReplayGate } from '../triggers/replay.ts';
import { createScopeDrafts } from '../analyze/local/widen-scope.ts';
import { getEvidenceScope, isWithinScope, type LocationScope } from '../domain/location-scope.ts';

interface CompiledMatchers {
  matchesTrigger: (call: CallActivity) => boolean;
  matchesMistake: (call: CallActivity) => boolean;
}

type MatcherCache = Map<string, CompiledMatchers>;

interface CompiledLearning extends CompiledMatchers {
  learning: Learning;
  /** Transcripts do not show merges, so a branch counts as unmerged. */
  scope: LocationScope;
}

/** The simulated runs start at 03:30 UTC. */
const UTC_RUN_OFFSET_MS = 3.5 * HOUR_MS;

/** Replays `activity`: each day is matched only against the learnings of earlier runs. */
export function runBacktest(
  activity: readonly Activity[],
  config: Config,
  reportProgress: (message: string) => void,
): BacktestResult {
  const history = new CallHistory();
  const pastActivity: Activity[] = [];
  const warnings: BacktestWarning[] = [];
  const hints: BacktestResult['hints'] = [];
  let journal: Transaction[] = [];
  const matcherCache: MatcherCache = new Map();

  const days = [...Map.groupBy(activity.toSorted(compareByTime), ({ at }) => getNextRunTimeMs(at))];
  for (const [index, [runTimeMs, rows]] of days.entries()) {
    reportProgress(`Replaying night ${index + 1} of ${days.length}`);
    const calls = rows.filter((row) => row.kind === 'call');
    const getLiveLearnings = createLiveLearningLookup(journal, config, matcherCache);
    for (const call of calls) {
      for (const { learning, scope, matchesTrigger, matchesMistake } of getLiveLearnings(call.at)) {
        if (!appliesToProject(learning.project, call.project) || !isWithinScope(call, scope)) continue;
        const event = { tool_use_id: call.record, learning: learning.id, at: call.at };
        if (matchesTrigger(call)) warnings.push({ ...event, outcome: classifyWarning(call, matchesMistake(call)) });
        else if (call.outcome === 'failed' && matchesMistake(call)) hints.push(event);
      }
    }
    history.add(calls);
    for (const row of rows) pastActivity.push(row);
    journal = simulateNightlyRun(new Date(runTimeMs), journal, { history, pastActivity, config });
  }

  const learnings = new Store(journal, new Date(days.at(-1)?.[0] ?? 0)).listHeads();
  return {
    nights: days.length,
    sessions: new Set(pastActivity.map(({ session }) => session)).size,
    calls: pastActivity.filter(({ kind }) => kind === 'call').length,
    learnings: learnings.map(({ evidence: _evidence, ...learning }) => learning),
    warnings,
    hints,
  };
}

/** Runs the real local producer, finalizer and policy checks in memory. Returns the updated `journal`. */
function simulateNightlyRun(
  now: Date,
  journal: Transaction[],
  { history, pastActivity, config }: { history: CallHistory; pastActivity: Activity[]; config: Config },
): Transaction[] {
  const writer = createMemoryWriter(journal, now);
  const day = formatUtcDay(now);
  const drafts = [
    ...createLocalDrafts(history, writer.store, config),
    ...createScopeDrafts(history, writer.store.listLive(config)),
  ];
  const { proposals } = finalizeDrafts(drafts, {
    store: writer.store,
    pending: [],
    runMetadata: { run: day, day, now },
  });
  integrateBatch(writer, proposals, {
    config,
    batch: createBatchId(day, []),
    replay: createReplayGate(pastActivity, proposals),
  });
  return writer.store.transactions;
}

/** Returns a lookup of the learnings that are live at `at`. Between two runs, they change only at an activation time. */
function createLiveLearningLookup(
  journal: Transaction[],
  config: Config,
  matcherCache: MatcherCache,
): (at: string) => CompiledLearning[] {
  const activationTimes = journal.flatMap(({ effective_at }) => effective_at ?? []).sort();
  let compiledLearnings: CompiledLearning[] = [];
  let validUntil: string | undefined = '';
  return (at) => {
    if (validUntil === undefined || at < validUntil) return compiledLearnings;
    validUntil = activationTimes.find((time) => time > at);
    compiledLearnings = new Store(journal, new Date(at)).listLive(config).map((learning) => ({
      learning,
      scope: getEvidenceScope(learning),
      ...compileMatchers(learning, matcherCache),
    }));
    return compiledLearnings;
  };
}

function compileMatchers({ trigger, mistake }: Learning, cache: MatcherCache): CompiledMatchers {
  return cache.getOrInsertComputed(JSON.stringify([trigger, mistake]), () => ({
    matchesTrigger: trigger ? compileTrigger(trigger) : () => false,
    matchesMistake: mistake ? compileMistake(mistake) : () => false,
  }));
}

function classifyWarning({ outcome }: CallActivity, isMistake: boolean): BacktestWarning['outcome'] {
  if (outcome === 'ok') return isMistake ? 'hidden_failure' : 'worked';
  return outcome === 'refused' && !isMistake ? 'never_ran' : 'failed';
}

function getNextRunTimeMs(at: string): number {
  const dayIndex = Math.floor((Date.parse(at) - UTC_RUN_OFFSET_MS) / DAY_MS);
  return (dayIndex + 1) * DAY_MS + UTC_RUN_OFFSET_MS;
}
