import * as z from 'zod';
import { countBy } from '../base/collections.ts';
import type { Learning } from './learning.ts';
import { countsSchema, idSchema, timeSchema } from './primitives.ts';
import { type Draft, draftSchema, type ContentKind, contentKindSchema, proposalSchema } from './proposal.ts';
import { problemSchema, runSchema } from './run.ts';

// A ULID has digits and uppercase letters except I, L, O and U. `z.ulid()` would accept lowercase letters.
export const consolidationIdSchema = z
  .string()
  .length(26)
  .regex(/^[\dA-HJKMNP-TV-Z]*$/);

const originFields = {
  detector: z.string(),
  /** The ids of other learnings that support it. Their text is not copied, so that they can be forgotten. */
  cites: z.array(idSchema),
};

const findingSchema = z.object({ ...draftSchema.shape, ...originFields });
/** A draft, with the detector that produced it. */
export type DetectorFinding = z.infer<typeof findingSchema>;

export const consolidationProposalSchema = z.object({ ...proposalSchema.shape, ...originFields });
export type ConsolidationProposal = z.infer<typeof consolidationProposalSchema>;

const metricsSchema = z.object({
  proposals_count_by_kind: z.record(contentKindSchema, z.int()),
  /** All zero in the file, since a run applies nothing. `getConsolidationView` fills it in from the journal. */
  applied_count_by_kind: z.record(contentKindSchema, z.int()),
  scope_size_memories: z.int(),
  scope_size_audit_rows: z.int(),
  /** The journal's highest `seq` when the snapshot was taken. */
  snapshot_head: z.int(),
  failed_detectors: z.array(z.string()),
  /** The length of `failed_detectors`. The run continued with the other detectors. */
  fallback_count: z.int(),
  avg_invoker_latency_ms: z.number().nullable(),
});

export const diffSchema = z.object({
  dream_id: consolidationIdSchema,
  /** `*`, a project, or `project/category`. */
  scope: z.string(),
  since: timeSchema,
  /** The sessions that the proposals quote. */
  input_sessions: z.array(idSchema),
  /** No two proposals target the same learning, so any subset can be applied. */
  proposals: z.array(consolidationProposalSchema),
  metrics: metricsSchema,
});
/** `dreams/<id>/diff.json` */
export type ConsolidationDiff = z.infer<typeof diffSchema>;

export const consolidationRecordSchema = z.object({
  dream_id: consolidationIdSchema,
  /** The run that held the lock: the consolidation itself, or the nightly run that it was a step of. */
  run: idSchema,
  trigger: z.enum(['manual', 'nightly']),
  dry_run: z.boolean(),
  detectors: z.array(z.string()),
  state: runSchema.shape.state,
  /** A code, for a run that failed. */
  reason: z.string().nullable(),
  started_at: timeSchema,
  ended_at: timeSchema.nullable(),
  duration_ms: z.number(),
  proposals_count: z.int(),
  /** By detector. A key of the form `dropped.<reason>` counts findings that were left out. */
  counts: countsSchema,
  /** How many of the `to_review` learnings, which were queued at the start, the model reviewed. */
  reviewed: z.int(),
  to_review: z.int(),
  model: z.string().nullable(),
  prompt_hash: z.string().nullable(),
  cost_usd: z.number(),
  /** The model's summary, in `consolidation.language`. */
  summary: z.string(),
  problems: z.array(problemSchema),
  notes: z.array(z.string()),
});
/** `dreams/<id>/receipt.json`, written at the start, after each batch and at the end. */
export type ConsolidationRecord = z.infer<typeof consolidationRecordSchema>;

export function countByKind(drafts: readonly Draft[]): Record<ContentKind, number> {
  const zeroCounts = { add: 0, supersede: 0, verify: 0, contradict: 0, deprecate: 0, merge: 0 };
  return { ...zeroCounts, ...countBy(drafts, ({ kind }) => kind) };
}

export interface ProposalStatus {
  /** `blocked`: a precondition fails. `overtaken`: another consolidation made the same change. */
  status: 'open' | 'blocked' | 'applied' | 'undone' | 'overtaken' | 'rejected';
  obstacle: string | null;
}

export interface ConsolidationProposalView extends ConsolidationProposal, ProposalStatus {
  /** Each target as of the consolidation's snapshot. Null for a target that was undone since. */
  before: (Learning | null)[];
  cited: Learning[];
}

export interface ConsolidationView extends ConsolidationDiff {
  proposals: ConsolidationProposalView[];
  receipt: ConsolidationRecord | null;
}
