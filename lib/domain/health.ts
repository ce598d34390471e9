import * as z from 'zod';
import { timeSchema } from './primitives.ts';
import { problemSchema } from './run.ts';

export const healthSchema = z.object({
  status: z.enum(['green', 'yellow', 'red']),
  generated_at: timeSchema,
  last_success_at: timeSchema.nullable(),
  running: z.boolean(),
  /** Red before yellow. */
  reasons: z.array(problemSchema),
  mode: z.enum(['off', 'shadow', 'active']),
  breaker: z.object({ suspended: z.boolean(), since: timeSchema.nullable(), resume_due: timeSchema.nullable() }),
  pending_count: z.int(),
  oldest_pending: timeSchema.nullable(),
  spend_7d: z.number(),
  spend_30d: z.number(),
  budget_30d: z.number(),
  consecutive_red_nights: z.int(),
  /** The learnings that the last week's runs added or retired, newest first. */
  recent_changes: z.array(
    z.object({
      at: timeSchema,
      change: z.enum(['learned', 'retired']),
      id: z.string(),
      project: z.string(),
      content: z.string(),
    }),
  ),
});
export type Health = z.infer<typeof healthSchema>;
