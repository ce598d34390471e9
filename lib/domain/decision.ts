import * as z from 'zod';
import { idSchema } from './primitives.ts';

const eligibilitySchema = z.object({
  basis: z.enum(['legacy_floor', 'composite']),
  score: z.number(),
  threshold: z.number(),
  signals: z.object({ confidence: z.number(), prevalence: z.number(), recency: z.number(), novelty: z.number() }),
  weakest_signal: z.string(),
});
export type Eligibility = z.infer<typeof eligibilitySchema>;

export const decisionSchema = z.object({
  proposal: idSchema,
  /**
   * `deferred` failed a transient check and is proposed again in a later run. `unsupported` returns to the candidates
   * until it has more evidence. `discarded` (by a policy check) and `rejected` (by the user) are final.
   */
  fate: z.enum(['applied', 'deferred', 'unsupported', 'discarded', 'rejected']),
  reason: z.string().nullable(),
  eligibility: eligibilitySchema.nullable(),
});
/** The decision on a proposal. It contains only codes and numbers, so it stays in the journal after an erasure. */
export type Decision = z.infer<typeof decisionSchema>;
export type DecisionStatus = Decision['fate'];
