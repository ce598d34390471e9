import * as z from 'zod';
import { createHashId } from '../base/hash.ts';
import { checkSchema } from './check.ts';
import { contentSchema, type Learning, learningTypeSchema } from './learning.ts';
import { matcherSchema } from './matcher.ts';
import { confidenceSchema, daySchema, idSchema, projectSchema, timeSchema } from './primitives.ts';
import { quoteSchema } from './quote.ts';

/** The kinds that a consolidation can propose. */
export const contentKindSchema = z.enum(['add', 'supersede', 'verify', 'contradict', 'deprecate', 'merge']);
export type ContentKind = z.infer<typeof contentKindSchema>;

/** `enforce` and `demote` change only whether the target's check is enforced. */
export const proposalKindSchema = z.enum([...contentKindSchema.options, 'enforce', 'demote']);
export type ProposalKind = z.infer<typeof proposalKindSchema>;

export const targetSchema = z.object({
  id: idSchema,
  /** The hash of the content that the producer read, for detecting a later edit. */
  content_hash: z.string(),
});
export type ProposalTarget = z.infer<typeof targetSchema>;

export const learningContentSchema = z.object({
  type: learningTypeSchema,
  content: contentSchema,
  category: z.string().nullable(),
  trigger: matcherSchema.nullable(),
  mistake: matcherSchema.nullable(),
  check: checkSchema.optional(),
});
export type LearningContent = z.infer<typeof learningContentSchema>;

export const draftSchema = z.object({
  kind: proposalKindSchema,
  producer: z.enum([
    'local',
    'model',
    'consolidate',
    'recurrence',
    'mcp',
    'import',
    'stated',
    'retyped',
    'audit',
    'replay_gate',
  ]),
  project: projectSchema,
  /** None for add, two or more for merge, else one. */
  targets: z.array(targetSchema),
  /** What add, supersede and merge would store; null for the other kinds. */
  lesson: learningContentSchema.nullable(),
  confidence: confidenceSchema,
  evidence: z.array(quoteSchema),
  justification: z.string(),
  model: z.string().nullable(),
  prompt_hash: z.string().nullable(),
});
/** The output of a producer and the input of the finalizer. */
export type Draft = z.infer<typeof draftSchema>;

export const proposalSchema = z.object({
  id: idSchema,
  day: daySchema,
  created_at: timeSchema,
  /** The id of the nightly run, or the `dream_id` of a consolidation. */
  run: idSchema,
  ...draftSchema.shape,
  /** The ids of the pending proposals that it replaces, usually with more evidence. */
  replaces: z.array(idSchema),
});
export type Proposal = z.infer<typeof proposalSchema>;

export interface RunMetadata {
  run: string;
  day: string;
  now: Date;
}

/** The id does not depend on `run`, so that a run repeated after a crash creates no duplicate. */
export function createProposal(draft: Draft, { run, day, now }: RunMetadata): Proposal {
  const records = draft.evidence.map((quote) => quote.record).sort();
  const id = createHashId(day, draft.producer, draft.kind, draft.project, draft.targets, draft.lesson, records);
  return { ...draft, id, day, created_at: now.toISOString(), run, replaces: [] };
}

/**
 * Only the user decides these: imported quotes are another tool's claims, a retyped sentence may be a request, an
 * audit's check is enforced at once, and the replay gate holds back a check that would interrupt too much.
 */
export function requiresReview({ producer }: Pick<Draft, 'producer'>): boolean {
  return producer === 'import' || producer === 'retyped' || producer === 'audit' || producer === 'replay_gate';
}

/** Whether `kind`, of a proposal or a transaction, is `enforce` or `demote`. */
export function isEnforcementChange(kind: string): kind is 'enforce' | 'demote' {
  return kind === 'enforce' || kind === 'demote';
}

export function toProposalTarget(learning: Learning): ProposalTarget {
  return { id: learning.id, content_hash: createHashId(learning.content) };
}

/** The id of the learning that applying the proposal `proposalId` creates. */
export function getCreatedLearningId(proposalId: string): string {
  return createHashId('learning', proposalId);
}
