import pLimit, { type LimitFunction } from 'p-limit';
import { getDaysSince } from '../../base/clock.ts';
import type { Problem } from '../../domain/run.ts';
import type { ModelFailure } from '../../model/request.ts';
import type { AnalysisState } from '../../evidence/candidates.ts';
import { splitIntoSlices } from './chunks.ts';

type StageItem = { id: string };
type FailureRecords = AnalysisState['setbacks'];
/** Returns null on success. With `isProbe` the response is needed in this run, so the request must not be batched. */
type SendItems<T> = (part: T[], isProbe: boolean) => Promise<ModelFailure | null>;

const MAX_CONSECUTIVE_FAILURES_PER_CHUNK = 10;
const CONSECUTIVE_FAILURES_BEFORE_PROBING = 7;
const MAX_FAILED_PROBES = 3;
const FAILURES_BEFORE_BACKOFF = 3;
const BACKOFF_DAYS = 7;

/**
 * Map or reduce, over one run. It bisects a chunk whose response is unusable, and records the items that fail.
 *
 * It is also a circuit breaker. After consecutive unusable responses it sends probes: one item per request, one request
 * at a time. A successful probe resumes normal operation, and `MAX_FAILED_PROBES` end the stage. Items that fail in a run
 * with no usable response get a failure record with `count` 0, which makes the next run start with probes.
 */
export class MapReduceStage {
  readonly #failureRecords: FailureRecords;
  readonly #day: string;
  readonly #limit: LimitFunction;
  readonly #failures: { items: StageItem[]; failure: ModelFailure }[] = [];
  #hasUsableResponse = false;
  #consecutiveFailureCount = 0;
  #failedProbeCount = 0;
  #runningProbe: Promise<unknown> | undefined;
  #stopProblem: Problem | undefined;

  constructor(failureRecords: FailureRecords, day: string, items: readonly StageItem[], concurrency: number) {
    this.#failureRecords = failureRecords;
    this.#day = day;
    this.#limit = pLimit(concurrency);
    if (items.filter(({ id }) => failureRecords[id]?.count === 0).length >= MAX_FAILED_PROBES) {
      this.#consecutiveFailureCount = CONSECUTIVE_FAILURES_BEFORE_PROBING;
    }
  }

  /** Partitions `items` into those with no recorded failure and those due for a retry. Omits items in backoff. */
  partitionDueItems<T extends StageItem>(items: readonly T[]): T[][] {
    const dueItems = items.filter((item) => !this.isInBackoff(item));
    return [
      dueItems.filter((item) => !this.#hasFailedBefore(item)),
      dueItems.filter((item) => this.#hasFailedBefore(item)),
    ];
  }

  isInBackoff({ id }: StageItem): boolean {
    const { count = 0, day = this.#day } = this.#failureRecords[id] ?? {};
    return count >= FAILURES_BEFORE_BACKOFF && Math.abs(getDaysSince(day, new Date(this.#day))) < BACKOFF_DAYS;
  }

  /**
   * Runs `send` on `items`, and on halves of any part whose response is unusable. With `isSubmitted` the items are in
   * a billed batch, so their result is collected regardless of the state of the circuit breaker.
   */
  async processItems<T extends StageItem>(items: T[], send: SendItems<T>, isSubmitted = false): Promise<void> {
    const parts = [items];
    let failureCount = 0;
    for (let queuedPart = parts.shift(); queuedPart; queuedPart = parts.shift()) {
      const result =
        isSubmitted && queuedPart === items
          ? await this.#send(queuedPart, send, false)
          : await this.#sendUnlessStopped(queuedPart, send);
      if (!result) return;
      const { part, failure } = result;
      const unsent = queuedPart.filter((item) => !part.includes(item));
      if (unsent.length > 0 && (!failure || isInputFailure(failure))) parts.unshift(unsent);
      failureCount = failure ? failureCount + 1 : 0;
      if (!failure) continue;
      if (isInputFailure(failure) && failureCount >= MAX_CONSECUTIVE_FAILURES_PER_CHUNK) {
        this.#failures.push({ items: [part, ...parts.splice(0)].flat(), failure });
      } else if (isInputFailure(failure) && part.length > 1) {
        // After truncation the halves are sent first. Otherwise they go last, since one contains a failing item.
        parts.splice(
          failure.kind === 'truncated' ? 0 : parts.length,
          0,
          ...splitIntoSlices(part, Math.ceil(part.length / 2)),
        );
      } else this.#failures.push({ items: part, failure });
    }
  }

  /** Whether a spend cap refused a request with `item` in this run. */
  isOverBudget(item: StageItem): boolean {
    return this.#failures.some(({ items, failure }) => failure.kind === 'over_budget' && items.includes(item));
  }

  /** A repeated failure of the same items is yellow, so that it does not fail the run again. */
  listProblems(): Problem[] {
    const problems = this.#failures.flatMap(({ items, failure }) => {
      if (failure.kind === 'waiting') return [];
      const isRepeatFailure = isInputFailure(failure) && items.every((item) => this.#hasFailedBefore(item));
      return [isRepeatFailure ? { ...failure.problem, severity: 'yellow' as const } : failure.problem];
    });
    return this.#stopProblem ? [this.#stopProblem, ...problems] : problems;
  }

  /** If no request succeeded, the items are not the cause, and their `count` stays 0. */
  getNewFailureRecords(): FailureRecords {
    const failedItems = this.#failures.flatMap(({ items, failure }) => (isInputFailure(failure) ? items : []));
    return Object.fromEntries(
      failedItems.map((item) => {
        const increment = Number(this.#hasUsableResponse || this.#hasFailedBefore(item));
        return [item.id, { count: (this.#failureRecords[item.id]?.count ?? 0) + increment, day: this.#day }];
      }),
    );
  }

  /** The latest day on which one of `items` failed, or the empty string. */
  getLastFailureDay(items: readonly StageItem[]): string {
    const failureDays = items.map(({ id }) => this.#failureRecords[id]?.day ?? '');
    return failureDays.reduce((latest, day) => (day > latest ? day : latest), '');
  }

  #hasFailedBefore({ id }: StageItem): boolean {
    return (this.#failureRecords[id]?.count ?? 0) > 0;
  }

  /** Sends `part`, or one of its items as a probe. Returns null if the stage has stopped. */
  #sendUnlessStopped<T extends StageItem>(part: T[], send: SendItems<T>): Promise<SendResult<T> | null> {
    return this.#limit(async () => {
      while (this.#runningProbe) await this.#runningProbe;
      if (this.#stopProblem) return null;
      // Items that failed while others succeeded do not indicate a model failure.
      const isProbe =
        this.#consecutiveFailureCount >= CONSECUTIVE_FAILURES_BEFORE_PROBING &&
        !part.every((item) => this.#hasFailedBefore(item));
      if (!isProbe && this.#consecutiveFailureCount >= MAX_CONSECUTIVE_FAILURES_PER_CHUNK) return null;
      if (!isProbe) return await this.#send(part, send, false);
      // The item that failed least recently, so that each run probes with other items.
      const sortedItems = part.toSorted((left, right) =>
        this.getLastFailureDay([left]).localeCompare(this.getLastFailureDay([right])),
      );
      const probe = this.#send(sortedItems.slice(0, 1), send, true).finally(() => {
        this.#runningProbe = undefined;
      });
      this.#runningProbe = probe;
      return await probe;
    });
  }

  async #send<T extends StageItem>(part: T[], send: SendItems<T>, isProbe: boolean): Promise<SendResult<T>> {
    const failure = await send(part, isProbe);
    if (!failure) {
      this.#hasUsableResponse = true;
      this.#consecutiveFailureCount = 0;
      this.#failedProbeCount = 0;
    } else if (isInputFailure(failure)) {
      this.#consecutiveFailureCount++;
      if (isProbe && ++this.#failedProbeCount >= MAX_FAILED_PROBES) {
        const message = `Analysis stopped early, because ${MAX_FAILED_PROBES} single-item requests got no usable response. ${failure.problem.message}`;
        this.#stopProblem = { ...failure.problem, message };
      }
    }
    return { part, failure };
  }
}

interface SendResult<T> {
  part: T[];
  failure: ModelFailure | null;
}

export function isInputFailure({ kind }: ModelFailure): boolean {
  return kind === 'truncated' || kind === 'refused' || kind === 'invalid';
}
