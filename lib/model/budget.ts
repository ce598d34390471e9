import { formatUtcDay } from '../base/clock.ts';
import type { Problem } from '../domain/run.ts';
import { formatUsd } from '../text/display.ts';
import { type SpendContext, addSpend, updateLedger, type Ledger, summarizeLedger } from './spend.ts';

export interface Cost {
  usd: number;
  tokens?: number;
  calls?: number;
}

export type Reservation = Cost & { day: string; run?: string | undefined };
export type ReservationResult = { ok: true; reservation: Reservation } | { ok: false; problem: Problem };

/** A counter with a maximum. */
export interface Limit {
  /** Adds `reservation` to the counter, or returns a problem if it would exceed the maximum. */
  reserve(reservation: Reservation): Problem | null;
  /** Adds `difference`, which may be negative, to the counter to which `reservation` was added. */
  adjust(reservation: Reservation, difference: Required<Cost>): void;
}

/** Reserves the maximum cost of a call under all of `limits`. A reservation that is never settled remains counted. */
export class Budget {
  readonly #context: SpendContext;
  readonly #limits: readonly Limit[];

  constructor(context: SpendContext, limits: readonly Limit[] = [createSpendLimit(context)]) {
    this.#context = context;
    this.#limits = limits;
  }

  reserve(maxCost: Cost): ReservationResult {
    const reservation = { day: formatUtcDay(this.#context.now()), run: this.#context.run, ...maxCost };
    for (const [index, limit] of this.#limits.entries()) {
      const problem = limit.reserve(reservation);
      if (!problem) continue;
      new Budget(this.#context, this.#limits.slice(0, index)).settle(reservation, { usd: 0 });
      return { ok: false, problem };
    }
    return { ok: true, reservation };
  }

  /** Replaces `reservation` with the `actual` cost. */
  settle(reservation: Reservation, actual: Cost): void {
    const { usd, tokens = 0, calls = 0 } = reservation;
    const difference = {
      usd: actual.usd - usd,
      tokens: (actual.tokens ?? 0) - tokens,
      calls: (actual.calls ?? 0) - calls,
    };
    for (const limit of this.#limits) limit.adjust(reservation, difference);
  }
}

/** `daily_cost_cap_usd` and `module_budget_usd_30d`, counted in `state/spend.json`. */
export function createSpendLimit(context: SpendContext): Limit {
  const { daily_cost_cap_usd, module_budget_usd_30d } = context.config;
  return {
    reserve: ({ day, run, usd }) =>
      updateLedger(context.home, (ledger) => {
        const { today, last_30d } = summarizeLedger(context, ledger);
        const isPaused = usd > 0 && last_30d + usd > module_budget_usd_30d;
        ledger.wanted_usd = isPaused ? usd : 0;
        if (isPaused) return describeBudgetPause(context, ledger);
        if (usd > 0 && today + usd > daily_cost_cap_usd) return describeDailyCap(daily_cost_cap_usd, today, usd);
        addSpend(ledger, day, run, { usd, estimated_usd: usd });
        return null;
      }),
    adjust: ({ day, run, usd: reservedUsd }, { usd }) =>
      updateLedger(context.home, (ledger) => addSpend(ledger, day, run, { usd, estimated_usd: -reservedUsd })),
  };
}

/** A dollar limit for one run, counted in memory. */
export function createRunLimit(
  maxUsd: number,
  describeExcess: (spentUsd: number, usd: number) => Problem,
): Limit & { spentUsd: number } {
  return {
    spentUsd: 0,
    reserve({ usd }) {
      if (this.spentUsd + usd > maxUsd) return describeExcess(this.spentUsd, usd);
      this.spentUsd += usd;
      return null;
    },
    adjust(_reservation, { usd }) {
      this.spentUsd = Math.max(0, Number((this.spentUsd + usd).toFixed(9)));
    },
  };
}

function describeBudgetPause(context: SpendContext, ledger: Ledger): Problem {
  const { last_30d, resumes_on } = summarizeLedger(context, ledger);
  const budgetText = formatUsd(context.config.module_budget_usd_30d);
  const instruction = 'the budget with `dream config set module_budget_usd_30d <dollars>`.';
  return {
    code: 'budget_paused',
    severity: 'yellow',
    message: `Model calls are paused${resumes_on ? ` until ${resumes_on}` : ''}: ${formatUsd(last_30d)} of the 30-day budget of ${budgetText} is spent, and the next call may cost ${formatUsd(ledger.wanted_usd)}.`,
    fix: resumes_on ? `Wait until ${resumes_on}, or raise ${instruction}` : `Raise ${instruction}`,
  };
}

function describeDailyCap(capUsd: number, spentUsd: number, usd: number): Problem {
  const instruction = 'the cap with `dream config set daily_cost_cap_usd <dollars>`.';
  return {
    code: 'daily_cap_reached',
    severity: 'yellow',
    message: `${formatUsd(spentUsd)} of the daily cap of ${formatUsd(capUsd)} is spent, and the next call may cost ${formatUsd(usd)}.`,
    fix: usd > capUsd ? `Raise ${instruction}` : `Wait for the next night, or raise ${instruction}`,
  };
}
