import type { HomePaths } from '../base/paths.ts';
import { tryOrNull } from '../base/errors.ts';
import { readCheckLog } from '../evidence/check-log.ts';
import { type CheckUsage, countCheckUsage } from '../recurrence/check-usage.ts';
import { readMeasurements } from '../recurrence/measurements.ts';
import { buildRecurrenceRows, type RecurrenceSummary, summarizeRecurrence } from '../recurrence/summary.ts';
import type { Health } from '../domain/health.ts';
import type { Run } from '../domain/run.ts';
import { findLearnedToday, indexPendingChanges } from '../learnings/recent.ts';
import type { SpendSummary } from '../model/spend.ts';
import { assessHealth } from './assess.ts';
import type { HealthInputs } from './inputs.ts';
import { listNightlyRuns } from './rules.ts';
import { type RunSummary, summarizeRun } from './run-summary.ts';

/** The figures of `dream status` and of the review page's Overview. */
export interface Status extends Health {
  /** False if the journal is unreadable. `learnings` and `pending_count` are then unknown, and given as 0. */
  journal_readable: boolean;
  learnings: { live: number; dwelling: number; projects: number; learned_today: number };
  /** The run in progress, or else the last nightly run. */
  last_run: Run | null;
  last_night: RunSummary | null;
  spend: SpendSummary;
  daily_cap: number;
  /** The change in mistakes, for each origin that has a baseline. */
  effect: RecurrenceSummary[];
  /** The totals of the retained check log. */
  check_usage: CheckUsage;
}

export function buildStatus(home: HomePaths, inputs: HealthInputs): Status {
  const { store, config, runs, runCosts, spend, now } = inputs;
  const liveLearnings = store.listLive(config);
  const lastNight = listNightlyRuns(runs).at(-1);
  // The recurrence step and `dream doctor` report an unreadable file.
  const measurements = tryOrNull(() => readMeasurements(home)) ?? [];
  return {
    ...assessHealth(inputs),
    journal_readable: !inputs.hasStoreError,
    learnings: {
      live: liveLearnings.length,
      dwelling: indexPendingChanges(store).size,
      projects: new Set(liveLearnings.map(({ project }) => project)).size,
      learned_today: findLearnedToday(store, now).size,
    },
    last_run: runs.find(({ state }) => state === 'running') ?? lastNight ?? null,
    last_night: lastNight ? summarizeRun(lastNight, runCosts) : null,
    spend,
    daily_cap: config.daily_cost_cap_usd,
    effect: summarizeRecurrence(buildRecurrenceRows(measurements, store, now)).filter(({ ratio }) => ratio !== null),
    check_usage: countCheckUsage(tryOrNull(() => readCheckLog(home)) ?? []),
  };
}
