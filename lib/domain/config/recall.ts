import * as z from 'zod';

export const recallSettings = {
  half_life_days: z
    .number()
    .positive()
    .default(90)
    .describe('The half-life of the confidence of an unverified learning.'),
  deprecate_threshold: z
    .number()
    .min(0)
    .max(10)
    .default(2)
    .describe('Below this confidence, a learning is not delivered.'),
  stale_days: z.number().positive().default(180).describe('Days unverified after which a learning is not delivered.'),
  token_budget: z
    .int()
    .min(0)
    .max(2300)
    .default(2000)
    .describe('The maximum tokens that one hook delivers, at 4 bytes a token.'),
  max_results: z.int().min(0).default(40).describe('The maximum learnings delivered at the start of a session.'),
  guard: z.boolean().default(false).describe('True turns the guard on for every learning that has a trigger.'),
  enforcement: z
    .enum(['off', 'escalate', 'always'])
    .default('escalate')
    .describe(
      'When a learned [check](checks.md) is enforced: never, once its rule was broken after delivery, or at once. `off` also suspends checks written by hand, but not guards.',
    ),
};
