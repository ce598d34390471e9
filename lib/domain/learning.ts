import * as z from 'zod';
import { checkSchema, checkStatusSchema } from './check.ts';
import { MAX_LEARNING_CHARS } from './limits.ts';
import { matcherSchema } from './matcher.ts';
import { confidenceSchema, idSchema, projectSchema, timeSchema } from './primitives.ts';
import { quoteSchema } from './quote.ts';

export const learningTypeSchema = z.enum(['pattern', 'pitfall', 'preference', 'architecture', 'tool', 'operational']);
export type LearningType = z.infer<typeof learningTypeSchema>;

export const contentSchema = z.string().min(1).max(MAX_LEARNING_CHARS);

export const learningSchema = z.object({
  id: idSchema,
  project: projectSchema,
  type: learningTypeSchema,
  content: contentSchema,
  /** `user-stated` learnings were added manually or are based on user-authored text. */
  source: z.enum(['inferred', 'observed', 'user-stated']),
  status: z.enum(['active', 'deprecated', 'superseded']),
  confidence: confidenceSchema,
  category: z.string().nullable(),
  tags: z.array(z.string()),
  /** When to deliver it. Null for a rule that applies to every task. */
  trigger: matcherSchema.nullable(),
  /** Matches an occurrence of the mistake, for measuring recurrence. */
  mistake: matcherSchema.nullable(),
  /** Whether a call that matches the trigger is refused once. */
  guard: z.boolean(),
  evidence: z.array(quoteSchema),
  uses: z.int().min(0),
  contradictions: z.int().min(0),
  created_at: timeSchema,
  last_verified: timeSchema,
  supersedes: z.array(idSchema),
  superseded_by: idSchema.nullable(),
  /** The root commit of its repository, if `project` is only a directory name. */
  root_commit: z
    .string()
    .regex(/^[\da-f]+$/)
    .optional(),
  check: checkSchema.optional(),
  /** Whether and since when `check` is enforced. Absent while the learning is only a note. */
  check_status: checkStatusSchema.optional(),
});
export type Learning = z.infer<typeof learningSchema>;
