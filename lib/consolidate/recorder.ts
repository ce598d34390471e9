import { sumValues } from '../base/collections.ts';
import type { HomePaths } from '../base/paths.ts';
import type { ModelReviewer } from './model-review/reviewer.ts';
import { isInConsolidationScope } from './scope.ts';
import type { ConsolidationSnapshot } from './snapshot.ts';
import type { StepContext } from '../domain/context.ts';
import {
  countByKind,
  type ConsolidationDiff,
  type ConsolidationProposal,
  type ConsolidationRecord,
} from '../domain/consolidation.ts';
import { createFailedOutcome, createSkippedOutcome, createSuccessOutcome } from '../domain/outcome.ts';
import type { Outcome } from '../domain/run.ts';
import { saveDiff, saveConsolidationRecord } from './storage.ts';
import type { ProposalSet } from './proposal-set.ts';

export interface ConsolidationResult {
  diff: ConsolidationDiff;
  record: ConsolidationRecord;
}

export interface ConsolidationPlan {
  id: string;
  trigger: ConsolidationRecord['trigger'];
  /** The requested detector names. Defaults to all. */
  detectors?: readonly string[] | undefined;
  signal: AbortSignal;
}

/** State shared by the stages of one consolidation. */
export interface ConsolidationContext {
  context: StepContext;
  plan: ConsolidationPlan;
  snapshot: ConsolidationSnapshot;
  proposalSet: ProposalSet;
  recorder: ConsolidationRecorder;
  /** Awaits `callback`, or rejects when `plan.signal` aborts. */
  runAbortable: <T>(callback: () => T | Promise<T>) => Promise<T>;
}

type RecorderContext = Pick<StepContext, 'home' | 'run' | 'dryRun' | 'now'>;
type DiffInputs = Pick<ConsolidationSnapshot, 'store' | 'scope' | 'since' | 'learnings'>;
type InitialRecordFields = Pick<ConsolidationRecord, 'dream_id' | 'trigger' | 'detectors'>;

/** Keeps `diff.json` and `receipt.json` current during a consolidation. */
export class ConsolidationRecorder {
  readonly record: ConsolidationRecord;
  readonly failedDetectors: string[] = [];
  /** Set when the model review starts. */
  reviewer: ModelReviewer | undefined;
  readonly #startTimeMs = performance.now();
  readonly #home: HomePaths;
  readonly #snapshot: DiffInputs;
  readonly #proposalSet: ProposalSet;

  constructor(
    context: RecorderContext,
    snapshot: DiffInputs,
    proposalSet: ProposalSet,
    initialFields: InitialRecordFields,
  ) {
    this.#home = context.home;
    this.#snapshot = snapshot;
    this.#proposalSet = proposalSet;
    this.record = {
      ...initialFields,
      run: context.run,
      dry_run: context.dryRun,
      state: 'running',
      reason: null,
      started_at: context.now().toISOString(),
      ended_at: null,
      duration_ms: 0,
      proposals_count: 0,
      counts: {},
      reviewed: 0,
      to_review: 0,
      model: null,
      prompt_hash: null,
      cost_usd: 0,
      summary: '',
      problems: [],
      notes: [],
    };
  }

  save(): ConsolidationResult {
    const { proposals, counts } = this.#proposalSet;
    const diff = this.#buildDiff(proposals);
    const record = {
      ...this.record,
      duration_ms: Math.round(performance.now() - this.#startTimeMs),
      proposals_count: proposals.length,
      counts,
      cost_usd: sumValues(this.reviewer?.calls.map((call) => call.costUsd) ?? []),
    };
    // A nightly dry run writes nothing; a manual dry run saves its diff for review.
    if (!record.dry_run || record.trigger === 'manual') {
      saveDiff(this.#home, diff);
      saveConsolidationRecord(this.#home, record);
    }
    return { diff, record };
  }

  #buildDiff(proposals: ConsolidationProposal[]): ConsolidationDiff {
    const { store, scope, since, learnings } = this.#snapshot;
    const latencies = this.reviewer?.calls.map((call) => call.latencyMs) ?? [];
    const transactions = store.transactions.filter(
      ({ at, body }) => at >= since && body?.changes.some(({ after }) => after && isInConsolidationScope(scope, after)),
    );
    return {
      dream_id: this.record.dream_id,
      scope: scope.name,
      since,
      input_sessions: [...new Set(proposals.flatMap(({ evidence }) => evidence.map(({ session }) => session)))],
      proposals,
      metrics: {
        proposals_count_by_kind: countByKind(proposals),
        applied_count_by_kind: countByKind([]),
        scope_size_memories: learnings.length,
        scope_size_audit_rows: transactions.length,
        snapshot_head: store.transactions.at(-1)?.seq ?? 0,
        failed_detectors: this.failedDetectors,
        fallback_count: this.failedDetectors.length,
        avg_invoker_latency_ms: latencies.length > 0 ? Math.round(sumValues(latencies) / latencies.length) : null,
      },
    };
  }
}

/** Converts a consolidation record to a step outcome. */
export function toConsolidationOutcome(record: ConsolidationRecord): Outcome {
  const { dream_id, state, problems, prompt_hash, proposals_count, reviewed } = record;
  const details = {
    counts: { proposals: proposals_count, reviewed, ...record.counts },
    notes: [
      ...(record.dry_run ? [] : [`Dream ${dream_id}: \`dream consolidate review ${dream_id}\``]),
      ...record.notes,
    ],
    ...(prompt_hash !== null && { prompts: { consolidate: prompt_hash } }),
  };
  const [firstProblem, ...otherProblems] = problems;
  if (state === 'aborted') return createSkippedOutcome('aborted', details);
  return firstProblem?.severity === 'red'
    ? createFailedOutcome(firstProblem, { ...details, problems: otherProblems })
    : createSuccessOutcome({ ...details, problems });
}
