import * as z from 'zod';
import { createHashId } from '../../base/hash.ts';
import { learningTypeSchema } from '../../domain/learning.ts';
import { type Matcher, matcherSchema } from '../../domain/matcher.ts';
import { confidenceSchema, timeSchema } from '../../domain/primitives.ts';
import { validateMatcher } from '../../triggers/matcher.ts';

const offsetTimeSchema = z.iso
  .datetime({ offset: true })
  .transform((text) => new Date(text).toISOString())
  .pipe(timeSchema);
const contentFields = {
  project: z.string().min(1).nullish(),
  target_id: z.string().nullish(),
  type: learningTypeSchema.nullish(),
  content: z.string().nullish(),
  confidence: confidenceSchema.nullish(),
  trigger: z.unknown().optional(),
};

/** An event from a shard or, with no `op`, a legacy row that contains a learning's complete state. */
export const storeRowSchema = z.object({
  id: z.string().min(1),
  op: z.enum(['add', 'supersede', 'verify', 'contradict', 'deprecate']).optional(),
  timestamp: offsetTimeSchema,
  ...contentFields,
  source: z.enum(['inferred', 'cross-model', 'observed', 'user-stated']).nullish(),
  tags: z.array(z.string()).nullish(),
  files: z.array(z.string()).nullish(),
  auto: z.boolean().nullish(),
  dwell_until: offsetTimeSchema.nullish().catch(null),
  last_verified: offsetTimeSchema.nullish().catch(null),
  uses: z.int().min(0).nullish(),
  contradictions: z.int().min(0).nullish(),
  deprecated: z.boolean().nullish(),
  supersedes: z.string().nullish(),
  superseded_by: z.string().nullish(),
});
export type StoreRow = z.infer<typeof storeRowSchema>;

export const proposalRowSchema = z.object({
  id: z.string().min(1),
  kind: z.enum(['learning_add', 'learning_supersede', 'learning_verify', 'learning_contradict', 'learning_deprecate']),
  status: z.string(),
  generated_at: offsetTimeSchema.nullish().catch(null),
  ...contentFields,
  project: z.string().min(1),
  justification: z.string().nullish(),
  evidence: z
    .array(
      z.object({
        session_id: z.string().nullish(),
        excerpt: z.string(),
        started_at: offsetTimeSchema.nullish().catch(null),
      }),
    )
    .default([]),
});
export type ProposalRow = z.infer<typeof proposalRowSchema>;

/** Keeps a CCGM id that has our format, because users refer to learnings by id. */
export function toLocalId(id: string): string {
  return /^[0-9a-f]{12}$/.test(id) ? id : createHashId('ccgm', id);
}

export function parseTrigger(trigger: unknown): Matcher | null {
  const matcher = matcherSchema.safeParse(trigger).data;
  return matcher && !validateMatcher(matcher) ? matcher : null;
}

/** CCGM truncates to 2,000 characters and then appends three dots. */
export function truncateToLimit(content: string): string {
  return content.length === 2003 && content.endsWith('...') ? `${content.slice(0, 1999)}…` : content;
}
