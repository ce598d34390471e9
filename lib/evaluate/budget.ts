import { DreamError } from '../base/errors.ts';
import type { Problem } from '../domain/run.ts';
import { Budget, createRunLimit, createSpendLimit, type Reservation } from '../model/budget.ts';
import type { SpendContext } from '../model/spend.ts';
import { formatUsd } from '../text/display.ts';

/** Aborts an eval whose next reservation would exceed a cost cap. */
export class BudgetExceededError extends DreamError {
  constructor({ message, fix }: Pick<Problem, 'message' | 'fix'>) {
    super('eval_budget_abort', message, fix);
  }
}

export interface EvalCap {
  usd: number;
  /** The instruction for raising `usd`. */
  fix: string;
}

type BilledOperation<T> = () => Promise<T & { cost_usd: number }>;

/** The budget of one eval: its own cap, and the daily and 30-day caps that all model calls share. */
export class EvalBudget {
  readonly #runLimit: ReturnType<typeof createRunLimit>;
  readonly #runBudget: Budget;
  readonly #fullBudget: Budget;
  #hasStarted = false;

  constructor(context: SpendContext, cap: EvalCap) {
    this.#runLimit = createRunLimit(cap.usd, (spentUsd, usd) => {
      const prefix = this.#hasStarted
        ? `The eval was stopped after ${formatUsd(spentUsd)}: the next call could bring it to`
        : 'The eval was not started: it needs a budget of';
      const message = `${prefix} ${formatUsd(spentUsd + usd)}, and its cap is ${formatUsd(cap.usd)}.`;
      return { code: 'eval_budget_abort', severity: 'yellow', message, fix: cap.fix };
    });
    this.#runBudget = new Budget(context, [this.#runLimit]);
    this.#fullBudget = new Budget(context, [this.#runLimit, createSpendLimit(context)]);
  }

  get spentUsd(): number {
    return this.#runLimit.spentUsd;
  }

  /** Throws unless `usd` is available under every cap, so that an eval is not aborted after spending part of it. */
  requireAvailable(usd: number): void {
    this.#fullBudget.settle(reserveOrThrow(this.#fullBudget, usd), { usd: 0 });
  }

  /** Runs `operation` with `maxUsd` reserved under every cap. */
  runWithAllCaps<T>(maxUsd: number, operation: BilledOperation<T>): Promise<T> {
    return this.#runWithReservation(this.#fullBudget, maxUsd, operation);
  }

  /** Reserves `maxUsd` under the eval's cap only, for an `operation` that charges the shared caps itself. */
  runWithEvalCap<T>(maxUsd: number, operation: BilledOperation<T>): Promise<T> {
    return this.#runWithReservation(this.#runBudget, maxUsd, operation);
  }

  async #runWithReservation<T>(budget: Budget, maxUsd: number, operation: BilledOperation<T>): Promise<T> {
    this.#hasStarted = true;
    const reservation = reserveOrThrow(budget, maxUsd);
    const result = await operation();
    budget.settle(reservation, { usd: result.cost_usd });
    return result;
  }
}

function reserveOrThrow(budget: Budget, usd: number): Reservation {
  const result = budget.reserve({ usd });
  if (!result.ok) throw new BudgetExceededError(result.problem);
  return result.reservation;
}
