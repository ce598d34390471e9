import type * as z from 'zod';
import { DreamError, type ErrorDetails } from '../../base/errors.ts';
import { readText } from '../../base/read.ts';
import type { StepContext } from '../../domain/context.ts';
import { hasExcludedEvidence, isInScope } from '../../projects/scope.ts';
import type { Learning } from '../../domain/learning.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import type { Model } from '../../model/model.ts';
import { countSpareTokens } from '../../model/context-size.ts';
import { findDestinationPrice } from '../../model/destination.ts';
import { computeCost, createUnknownPriceProblem } from '../../model/prices.ts';
import { loadPrompt, type SystemPrompt } from '../../model/prompt.ts';
import {
  estimateInputTokens,
  type ModelFailure,
  type ModelRequest,
  type ModelResult,
  toBackendRequest,
} from '../../model/request.ts';
import { openStore, type Store } from '../../learnings/store.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { sanitizeText } from '../../text/redact.ts';
import type { DetectedDraft } from '../detector.ts';
import type { ConsolidationSnapshot } from '../snapshot.ts';
import { reviewResponseSchema, validateReviewChange, type RejectionReason } from './response.ts';
import { type BatchSelector, createBatchSelector, type ReviewEntry, MAX_BATCH_ENTRIES } from './batches.ts';
import { type ReviewLog, openReviewLog, computeContentHash } from './review-log.ts';

const MAX_STEERING_CHARS = 4000;
const FAILURES_BEFORE_PROBE = 2;

type ReviewerContext = Pick<StepContext, 'config' | 'home' | 'env' | 'userHome' | 'slugs' | 'now'>;

export interface ReviewedBatch {
  drafts: DetectedDraft[];
  dropReasons: (RejectionReason | 'edited_meanwhile')[];
  summary: string;
  /** To be added to the review log after `drafts` are saved. */
  reviewed: Learning[];
}

/** Sends the unreviewed learnings to the model, one independent batch at a time. */
export class ModelReviewer {
  readonly modelName: string;
  readonly prompt: SystemPrompt = loadPrompt('consolidate');
  readonly reviewLog: ReviewLog;
  readonly queue: Set<Learning>;
  /** One entry per request. */
  readonly calls: { costUsd: number; latencyMs: number }[] = [];
  readonly #context: ReviewerContext;
  readonly #store: Store;
  readonly #selectBatch: BatchSelector;
  readonly #isUnclaimed: (learning: Learning) => boolean;
  #isEligible: (learning: Learning) => boolean;
  #batchSize = MAX_BATCH_ENTRIES;
  #hasResponse = false;
  #failureCount = 0;

  /** `isUnclaimed` returns false for a learning that another proposal already changes. */
  constructor(
    context: ReviewerContext,
    snapshot: Pick<ConsolidationSnapshot, 'learnings' | 'store' | 'checkReferences'>,
    isUnclaimed: (learning: Learning) => boolean,
  ) {
    const { config, home } = context;
    const sendableLearnings = snapshot.learnings.filter((learning) =>
      learning.project === GLOBAL_PROJECT
        ? !config.exclude_projects.includes(GLOBAL_PROJECT) && !hasExcludedEvidence(context, learning)
        : isInScope(context, learning.project),
    );
    this.modelName = config.consolidation.model ?? config.reduce_model;
    this.reviewLog = openReviewLog(home, snapshot.store);
    const unreviewed = sendableLearnings.filter((learning) => isUnclaimed(learning) && !this.reviewLog.has(learning));
    this.queue = new Set([...Map.groupBy(unreviewed, ({ project }) => project).values()].flat());
    this.#context = context;
    this.#store = snapshot.store;
    this.#selectBatch = createBatchSelector(snapshot, sendableLearnings);
    this.#isUnclaimed = isUnclaimed;
    this.#isEligible = isUnclaimed;
  }

  /** Returns the next batch's input and its estimated cost, without sending it. */
  async previewBatch(): Promise<{ entryCount: number; tokenCount: number; costUsd: number; input: string }> {
    const { config } = this.#context;
    const price = findDestinationPrice(this.#context, this.modelName);
    if (!price) throw toDreamError(createUnknownPriceProblem(this.modelName));
    const batch = await this.#selectFittingBatch();
    const request = toBackendRequest(this.#buildRequest(batch), config);
    const tokenCount = estimateInputTokens(request);
    const costUsd = computeCost(price, { inputTokens: tokenCount, outputTokens: 0 });
    return { entryCount: batch.length, tokenCount, costUsd, input: request.input };
  }

  /** Each call removes learnings from `queue`, or throws. */
  async reviewBatch(model: Model): Promise<ReviewedBatch> {
    const batch = await this.#selectFittingBatch();
    const result = await this.#sendRequest(model, batch);
    if (result.kind === 'success') return this.#processResponse(result.value, batch);
    if (result.kind !== 'truncated' && result.kind !== 'refused') throw createReviewError(result);
    this.#failureCount++;
    if (!this.#hasResponse && (batch.length === 1 || this.#failureCount >= FAILURES_BEFORE_PROBE))
      await this.#probeModel(model, batch);
    if (batch.length === 1) {
      // If it stayed unreviewed, this learning would fail every later run too.
      this.reviewLog.add(batch.map(({ learning }) => learning));
      throw createReviewError(result, ` Learning ${batch[0]?.learning.id} is skipped until it is edited.`);
    }
    this.#batchSize = Math.ceil(batch.length / 2);
    return await this.reviewBatch(model);
  }

  /** Halves the batch size until the request fits in `model_context_tokens`. */
  async #selectFittingBatch(): Promise<ReviewEntry[]> {
    for (let batchSize = this.#batchSize; ; batchSize = Math.ceil(batchSize / 2)) {
      const batch = await this.#selectBatch(this.queue, batchSize, this.#isEligible);
      if (batchSize <= 1 || countSpareTokens(this.#buildRequest(batch), this.#context.config) >= 0) return batch;
    }
  }

  async #sendRequest(
    model: Model,
    batch: readonly ReviewEntry[],
  ): Promise<ModelResult<z.infer<typeof reviewResponseSchema>>> {
    const startTimeMs = performance.now();
    const result = await model.sendRequest(this.#buildRequest(batch));
    this.calls.push({ costUsd: result.cost_usd, latencyMs: performance.now() - startTimeMs });
    this.#hasResponse ||= result.kind === 'success';
    return result;
  }

  /** Sends one learning outside `failedBatch`. Throws if that also fails, since the cause is then the model. */
  async #probeModel(model: Model, failedBatch: readonly ReviewEntry[]): Promise<void> {
    const probeCandidates = [...this.queue.difference(new Set(failedBatch.map(({ learning }) => learning)))];
    // The index varies by day, so that one refused learning cannot fail the probe in every run.
    const learning = probeCandidates[this.#context.now().getUTCDate() % probeCandidates.length];
    if (!learning) return;
    const result = await this.#sendRequest(model, await this.#selectBatch(new Set([learning]), 1, this.#isEligible));
    if (result.kind !== 'success') throw createReviewError(result);
  }

  #buildRequest(batch: readonly ReviewEntry[]): ModelRequest<z.infer<typeof reviewResponseSchema>> {
    const { config, home } = this.#context;
    const steering =
      truncateEnd(sanitizeText(readText(home.instructions) ?? '').trim(), MAX_STEERING_CHARS) || undefined;
    const input = { language: config.consolidation.language, steering, entries: batch.map(({ payload }) => payload) };
    return { name: 'consolidate', model: this.modelName, prompt: this.prompt, input, schema: reviewResponseSchema };
  }

  #processResponse(
    { changes, summary }: z.infer<typeof reviewResponseSchema>,
    batch: readonly ReviewEntry[],
  ): ReviewedBatch {
    const currentStore = openStore(this.#context);
    const isUnchanged = (learning: Learning): boolean => {
      const head = currentStore.getHead(learning.id);
      return head?.status === 'active' && computeContentHash(head) === computeContentHash(learning);
    };
    this.#isEligible = (learning) => this.#isUnclaimed(learning) && isUnchanged(learning);
    const submitted = batch.filter(({ reviewed }) => !reviewed).map(({ learning }) => learning);
    for (const learning of submitted) this.queue.delete(learning);
    for (const learning of this.queue) if (!isUnchanged(learning)) this.queue.delete(learning);

    const editedIds = new Set(batch.flatMap(({ learning }) => (isUnchanged(learning) ? [] : learning.id)));
    const results = changes.map((change) =>
      [...change.ids, change.outdated_by ?? ''].some((id) => editedIds.has(id))
        ? ('edited_meanwhile' as const)
        : validateReviewChange(change, batch, this.#store),
    );
    const provenance = { model: this.modelName, prompt_hash: this.prompt.hash };
    return {
      drafts: results.flatMap((result) => (typeof result === 'string' ? [] : { ...result, ...provenance })),
      dropReasons: results.filter((result) => typeof result === 'string'),
      summary: sanitizeText(summary).trim(),
      reviewed: submitted.filter(isUnchanged),
    };
  }
}

function createReviewError({ kind, problem }: ModelFailure, messageSuffix = ''): DreamError {
  if (kind === 'over_budget' || kind === 'unavailable') return toDreamError(problem);
  return new DreamError('no_progress', `The review made no progress. ${problem.message}${messageSuffix}`, problem.fix);
}

export function toDreamError(cause: ErrorDetails): DreamError {
  return new DreamError(cause.code, cause.message, cause.fix, { cause });
}
