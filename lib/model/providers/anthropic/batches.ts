import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { Anthropic, NotFoundError } from '@anthropic-ai/sdk';
import type { MessageBatchResult } from '@anthropic-ai/sdk/resources/messages/batches';
import * as z from 'zod';
import { getDaysSince } from '../../../base/clock.ts';
import { readJson, writeJson } from '../../../base/json.ts';
import { daySchema, timeSchema } from '../../../domain/primitives.ts';
import { computeCacheKey } from '../../response-cache.ts';
import { classifySdkError, sendSdkRequest } from '../../sdk-request.ts';
import { Budget } from '../../budget.ts';
import type { ModelCaller, BilledResult } from '../../caller.ts';
import { classifyHttpError } from '../../failures.ts';
import { buildMessageParams, parseMessage } from './message.ts';
import { BATCH_FACTOR, computeCost, type Price, findPrice } from '../../prices.ts';
import { type AttemptResult, NO_USAGE, type BackendRequest, estimateMaxUsage } from '../../request.ts';
import type { SpendContext } from '../../spend.ts';

const reservationSchema = z.object({ day: daySchema, run: z.string().optional(), usd: z.number() });
const itemSchema = z.object({ key: z.string(), model: z.string(), reservation: reservationSchema });
const batchSchema = z.object({ id: z.string(), settled_at: timeSchema.nullable(), items: z.array(itemSchema) });
type BatchItem = z.infer<typeof itemSchema>;
type Batch = z.infer<typeof batchSchema>;
/** Keyed by cache key. Null marks a request that expired or was canceled, which is not billed. */
type BatchResults = Map<string, AttemptResult | null>;

// A response that is not requested within this period belongs to deleted evidence.
const UNCLAIMED_DAYS = 7;
// The HTTP status that the same error has outside a batch.
const STATUS_BY_ERROR_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  rate_limit_error: 429,
};
const WAITING_RESULT: AttemptResult = {
  kind: 'waiting',
  usage: NO_USAGE,
  problem: {
    code: 'batch_running',
    severity: 'yellow',
    message: 'A batch is still running.',
    fix: 'A later run fetches its results.',
  },
};

/**
 * Sends requests that allow it in Message Batches, and returns the result when one is repeated after its batch ends.
 * Only the pipeline sends such requests, under the run lock, so `batches.json` needs no lock.
 */
export function createBatchingCaller(context: SpendContext, client: Anthropic, callDirectly: ModelCaller): ModelCaller {
  const queue = new BatchQueue(context, client);
  return async (request, price) => {
    if (!request.allowBatch) return await callDirectly(request, price);
    const earlierResult = await queue.claimResult(computeCacheKey(request));
    if (earlierResult) return addBatchCost(earlierResult, price);
    return context.config.use_batches
      ? addBatchCost(await queue.enqueueRequest(request, price), price)
      : await callDirectly(request, price);
  };
}

function addBatchCost(attempt: AttemptResult, price: Price): BilledResult {
  return { ...attempt, cost_usd: computeCost(price, attempt.usage) * BATCH_FACTOR };
}

class BatchQueue {
  readonly #context: SpendContext;
  readonly #client: Anthropic;
  readonly #budget: Budget;
  readonly #resultsByBatchId = new Map<string, Promise<BatchResults | AttemptResult>>();
  #pendingBatch:
    | { entries: { item: BatchItem; request: BackendRequest }[]; submission: Promise<AttemptResult> }
    | undefined;

  constructor(context: SpendContext, client: Anthropic) {
    this.#context = context;
    this.#client = client;
    this.#budget = new Budget(context);
  }

  /** The result for `key` from an earlier batch. Null if no batch contains the request, or if it expired. */
  async claimResult(key: string): Promise<AttemptResult | null> {
    const containsKey = ({ items }: Batch): boolean => items.some((item) => item.key === key);
    // Unsettled batches without `key` are also fetched, to release their reservations.
    for (const batch of this.#readBatches().filter((stored) => stored.settled_at === null || containsKey(stored))) {
      void this.#resultsByBatchId.getOrInsertComputed(batch.id, () => this.#fetchResults(batch));
    }
    await Promise.all(this.#resultsByBatchId.values());
    const results = await this.#resultsByBatchId.get(this.#readBatches().find(containsKey)?.id ?? '');
    if (!(results instanceof Map)) return results ?? null;
    this.#updateBatches((batch) => ({ ...batch, items: batch.items.filter((item) => item.key !== key) }));
    return results.get(key) ?? null;
  }

  /** Requests from the same event loop iteration share one batch. */
  async enqueueRequest(request: BackendRequest, price: Price): Promise<AttemptResult> {
    const reservationResult = this.#budget.reserve({
      usd: computeCost(price, estimateMaxUsage(request)) * BATCH_FACTOR,
    });
    if (!reservationResult.ok) return { kind: 'over_budget', problem: reservationResult.problem, usage: NO_USAGE };
    const item = { key: computeCacheKey(request), model: request.model, reservation: reservationResult.reservation };
    this.#pendingBatch ??= { entries: [], submission: setImmediate().then(() => this.#createBatch()) };
    this.#pendingBatch.entries.push({ item, request });
    return await this.#pendingBatch.submission;
  }

  async #createBatch(): Promise<AttemptResult> {
    const entries = this.#pendingBatch?.entries ?? [];
    this.#pendingBatch = undefined;
    const requests = entries.map(({ item, request }) => ({ custom_id: item.key, params: buildMessageParams(request) }));
    const items = entries.map(({ item }) => item);
    const created = await sendSdkRequest(Anthropic, async (options) => {
      const { id } = await this.#client.messages.batches.create({ requests }, options);
      return batchSchema.parse({ id, settled_at: null, items });
    });
    if ('kind' in created) {
      if (!created.isUsageUnknown) for (const { reservation } of items) this.#budget.settle(reservation, { usd: 0 });
      return created;
    }
    this.#resultsByBatchId.set(created.id, Promise.resolve(WAITING_RESULT));
    writeJson(this.#getStatePath(), [...this.#readBatches(), created]);
    return WAITING_RESULT;
  }

  async #fetchResults(batch: Batch): Promise<BatchResults | AttemptResult> {
    const { batches } = this.#client.messages;
    const results: BatchResults = new Map();
    try {
      const { processing_status, archived_at } = await batches.retrieve(batch.id);
      if (archived_at) return this.#discardBatch(batch);
      if (processing_status !== 'ended') return WAITING_RESULT;
      for await (const { custom_id, result } of await batches.results(batch.id))
        results.set(custom_id, toAttemptResult(result));
    } catch (error) {
      return error instanceof NotFoundError ? this.#discardBatch(batch) : classifySdkError(Anthropic, error);
    }
    if (batch.settled_at === null) this.#settleBatch(batch, results);
    return results;
  }

  /** Removes a batch whose results are unavailable. It may have been billed, so its reservations remain counted. */
  #discardBatch({ id }: Batch): BatchResults {
    this.#updateBatches((batch) => (batch.id === id ? { ...batch, items: [] } : batch));
    return new Map();
  }

  // `settled_at` is written first, so that a crash can overcount spend but never undercount it.
  #settleBatch({ id, items }: Batch, results: BatchResults): void {
    this.#updateBatches((batch) =>
      batch.id === id ? { ...batch, settled_at: this.#context.now().toISOString() } : batch,
    );
    for (const { key, model, reservation } of items) {
      const price = findPrice(this.#context.config, model);
      const result = results.get(key);
      if (!price || result === undefined || result?.isUsageUnknown) continue;
      this.#budget.settle(reservation, { usd: computeCost(price, result?.usage ?? NO_USAGE) * BATCH_FACTOR });
    }
  }

  #updateBatches(update: (batch: Batch) => Batch): void {
    const shouldRetain = ({ items, settled_at }: Batch): boolean =>
      items.length > 0 && (settled_at === null || getDaysSince(settled_at, this.#context.now()) < UNCLAIMED_DAYS);
    writeJson(this.#getStatePath(), this.#readBatches().map(update).filter(shouldRetain));
  }

  #readBatches(): Batch[] {
    return (
      readJson(this.#getStatePath(), z.array(batchSchema), 'Delete the file. Its requests are then sent again.') ?? []
    );
  }

  #getStatePath(): string {
    return join(this.#context.home.state, 'batches.json');
  }
}

function toAttemptResult(result: MessageBatchResult): AttemptResult | null {
  if (result.type === 'succeeded') return parseMessage(result.message);
  if (result.type !== 'errored') return null;
  const { type, message } = result.error.error;
  return classifyHttpError(STATUS_BY_ERROR_TYPE[type] ?? 500, message);
}
