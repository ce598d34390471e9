import { formatUtcDay } from '../base/clock.ts';
import type { HomePaths } from '../base/paths.ts';
import { selectDetectors } from '../consolidate/registry.ts';
import { parseScope, parseSince, createProjectsScope, type ConsolidationScope } from '../consolidate/scope.ts';
import { createConsolidationSnapshot } from '../consolidate/snapshot.ts';
import type { Context } from '../domain/context.ts';
import { readSessions } from '../evidence/activity.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { runConsolidation } from '../consolidate/run.ts';
import { type ConsolidationResult, toConsolidationOutcome } from '../consolidate/recorder.ts';
import { withRun } from './lifecycle.ts';

export interface ConsolidateOptions {
  /** A duration such as `24h`, or a date. */
  since?: string | undefined;
  /** `PROJECT[/CATEGORY]` */
  scope?: string | undefined;
  detectors?: readonly string[] | undefined;
  /** Sends nothing to a model. */
  dryRun?: boolean | undefined;
  signal?: AbortSignal;
  progress?: (message: string) => void;
}

/** Invalid `options` throw before the run starts. The outcome of the run is in the returned consolidation record. */
export async function runManualConsolidation(
  context: Context,
  options: ConsolidateOptions = {},
): Promise<ConsolidationResult> {
  const { detectors, dryRun = false, signal = new AbortController().signal, progress = () => {} } = options;
  const now = context.now();
  const since = parseSince(options.since ?? `${context.config.consolidation.window_days}d`, now);
  selectDetectors(context, detectors);
  progress('Consolidating: reading the store');
  const store = openStore(context);
  const scope = resolveScope(context.home, store, options.scope);
  const day = formatUtcDay(now);

  const { result } = await withRun(context, { kind: 'consolidate', day, offline: false, signal }, async (run) => {
    const stepContext = { ...context, run: run.id, day, offline: null, slugs: null, dryRun, progress };
    const consolidate = async (): Promise<ConsolidationResult> =>
      await runConsolidation(stepContext, createConsolidationSnapshot(context, store, scope, since), {
        id: run.id,
        trigger: 'manual',
        detectors,
        signal,
      });
    const consolidation = consolidate();
    await run.recordStep('consolidate', async () => toConsolidationOutcome((await consolidation).record));
    // Wrapped, so that a rejection reaches the caller only after `withRun` has closed the run record.
    return { consolidation };
  });
  return await result.consolidation;
}

function resolveScope(home: HomePaths, store: Store, scopeOption: string | undefined): ConsolidationScope {
  if (scopeOption === undefined) return createProjectsScope(null);
  const learnings = store.listHeads();
  const projects = new Set([...learnings, ...readSessions(home)].map(({ project }) => project));
  return parseScope(scopeOption, [...projects], learnings);
}
