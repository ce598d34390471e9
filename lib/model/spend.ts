import { join } from 'node:path';
import { UTCDateMini } from '@date-fns/utc/date/mini';
import { addDays } from 'date-fns/addDays';
import { subDays } from 'date-fns/subDays';
import * as z from 'zod';
import { formatUtcDay } from '../base/clock.ts';
import { sumValues } from '../base/collections.ts';
import { readJson, writeJson } from '../base/json.ts';
import { withLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { createTimeCorrector } from '../journal/clock-readings.ts';
import type { Context } from '../domain/context.ts';
import { daySchema } from '../domain/primitives.ts';

const WINDOW_DAYS = 30;
// The ledger is pruned by entry count, not by age, so that a wrong clock cannot empty it.
const MAX_LEDGER_DAYS = 90;

const MAX_LEDGER_RUNS = 500;

const runCostSchema = z.object({
  usd: z.number(),
  /** The part of `usd` that is the reservation of a call whose usage was never reported. */
  estimated_usd: z.number(),
});
export type RunCost = z.infer<typeof runCostSchema>;
export const NO_COST: RunCost = { usd: 0, estimated_usd: 0 };

const ledgerSchema = z.object({
  days: z.record(daySchema, z.number()),
  /** The part of each day's spend that consists of unsettled reservations. */
  estimated_days: z.record(daySchema, z.number()).default({}),
  /** Keyed by run id. */
  runs: z.record(z.string(), runCostSchema).default({}),
  /** The maximum cost of the last call if the 30-day budget rejected it, else 0. */
  wanted_usd: z.number(),
});
export type Ledger = z.infer<typeof ledgerSchema>;
/** Spend is attributed to `run`, if set. */
export type SpendContext = Pick<Context, 'home' | 'now' | 'config'> & { run?: string };

export interface SpendSummary {
  today: number;
  last_7d: number;
  last_30d: number;
  /** The part of `last_30d` that consists of unsettled reservations. */
  estimated_30d: number;
  /** While the 30-day budget pauses calls, the first day on which the rejected call fits. */
  resumes_on: string | null;
}

export function getSpendSummary(context: SpendContext): SpendSummary {
  return summarizeLedger(context, readLedger(context.home));
}

/** Keyed by run id. A run that called no model has no entry. */
export function readRunCosts(home: HomePaths): Record<string, RunCost> {
  return readLedger(home).runs;
}

/** Adds `difference`, whose amounts may be negative, to the totals of `day` and `run`. */
export function addSpend(ledger: Ledger, day: string, run: string | undefined, difference: RunCost): void {
  ledger.days[day] = addUsd(ledger.days[day], difference.usd);
  ledger.estimated_days[day] = addUsd(ledger.estimated_days[day], difference.estimated_usd);
  if (run === undefined) return;
  const { usd, estimated_usd } = ledger.runs[run] ?? NO_COST;
  ledger.runs[run] = {
    usd: addUsd(usd, difference.usd),
    estimated_usd: addUsd(estimated_usd, difference.estimated_usd),
  };
}

function addUsd(totalUsd: number | undefined, usd: number): number {
  return Math.max(0, Number(((totalUsd ?? 0) + usd).toFixed(9)));
}

export function summarizeLedger({ home, now, config }: SpendContext, ledger: Ledger): SpendSummary {
  const today = new UTCDateMini(now());
  const correctDay = createTimeCorrector(home, now());
  // The window has no upper bound, so that setting the clock back frees no budget.
  const sumWindow = (lastDay: Date, dayCount: number, usdByDay = ledger.days): number => {
    const firstDay = formatUtcDay(subDays(lastDay, dayCount - 1));
    return sumValues(Object.entries(usdByDay).flatMap(([day, usd]) => (correctDay(day) >= firstDay ? [usd] : [])));
  };
  const daysUntilResume = Array.from({ length: WINDOW_DAYS + 1 }).findIndex((_, dayOffset) => {
    const remainingUsd = config.module_budget_usd_30d - sumWindow(addDays(today, dayOffset), WINDOW_DAYS);
    return remainingUsd > 0 && remainingUsd >= ledger.wanted_usd;
  });
  return {
    today: ledger.days[formatUtcDay(today)] ?? 0,
    last_7d: sumWindow(today, 7),
    last_30d: sumWindow(today, WINDOW_DAYS),
    estimated_30d: sumWindow(today, WINDOW_DAYS, ledger.estimated_days),
    resumes_on: daysUntilResume > 0 ? formatUtcDay(addDays(today, daysUntilResume)) : null,
  };
}

function readLedger(home: HomePaths): Ledger {
  const fix = 'Repair the file, or delete it to count spend from zero again.';
  return (
    readJson(join(home.state, 'spend.json'), ledgerSchema, fix) ?? {
      days: {},
      estimated_days: {},
      runs: {},
      wanted_usd: 0,
    }
  );
}

export function updateLedger<T>(home: HomePaths, update: (ledger: Ledger) => T): T {
  return withLock(join(home.state, 'spend.lock'), () => {
    const ledger = readLedger(home);
    const result = update(ledger);
    writeJson(join(home.state, 'spend.json'), {
      ...ledger,
      days: retainLastKeys(ledger.days, MAX_LEDGER_DAYS),
      estimated_days: retainLastKeys(ledger.estimated_days, MAX_LEDGER_DAYS),
      runs: retainLastKeys(ledger.runs, MAX_LEDGER_RUNS),
    });
    return result;
  });
}

function retainLastKeys<T>(record: Record<string, T>, keyCount: number): Record<string, T> {
  const entries = Object.entries(record).sort(([left], [right]) => left.localeCompare(right));
  return Object.fromEntries(entries.slice(-keyCount));
}
