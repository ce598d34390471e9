import { formatUtcDay } from '../base/clock.ts';
import type { Context } from '../domain/context.ts';
import { refreshHealth } from '../health/state.ts';
import type { SyncReport } from '../sync/sync.ts';
import { withRun } from './lifecycle.ts';
import { runSync, toSyncErrorOutcome, toSyncOutcome } from './sync.ts';

/** Syncs with `url` and records a run of the `sync` step, so that health reflects its outcome immediately. */
export async function runManualSync(context: Context, url: string, isInteractive: boolean): Promise<SyncReport> {
  const plan = {
    kind: 'step',
    day: formatUtcDay(context.now()),
    offline: false,
    signal: new AbortController().signal,
  } as const;
  const { result } = await withRun(context, plan, async (run) => {
    const pendingReport = runSync(context, url, isInteractive);
    const outcome = pendingReport.then(toSyncOutcome, toSyncErrorOutcome);
    await run.recordStep('sync', () => outcome);
    // Wrapped, so that a rejection reaches the caller only after the run record and health are saved.
    return { pendingReport };
  });
  refreshHealth(context);
  return result.pendingReport;
}
