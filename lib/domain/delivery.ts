import * as z from 'zod';
import { idSchema, projectSchema, timeSchema } from './primitives.ts';

export const deliverySchema = z.object({
  at: timeSchema,
  session: idSchema,
  project: projectSchema,
  /** The hook event, such as `SessionStart`. */
  event: z.string(),
  learnings: z.array(idSchema),
});
/** One row of `injection-log/<date>.jsonl`. */
export type Delivery = z.infer<typeof deliverySchema>;
