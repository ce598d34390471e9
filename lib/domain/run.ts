import * as z from 'zod';
import { countsSchema, daySchema, idSchema, timeSchema } from './primitives.ts';

export const problemSchema = z.object({
  code: z.string(),
  severity: z.enum(['red', 'yellow']),
  message: z.string(),
  fix: z.string(),
});
export type Problem = z.infer<typeof problemSchema>;

export const outcomeSchema = z.object({
  status: z.enum(['ok', 'skipped', 'failed']),
  /** A code, for a step that was skipped or failed. */
  reason: z.string().nullable(),
  /** Input and output counts. A key of the form `dropped.<reason>` counts omitted items. */
  counts: countsSchema,
  /** Health shows these until the step next runs. */
  problems: z.array(problemSchema),
  /** Messages for the user who runs the step, such as the directories that it read. */
  notes: z.array(z.string()),
  /** Hashes of the prompts that it used, by name. */
  prompts: z.record(z.string(), z.string()).optional(),
  /** The batch that it applied, which may contain the proposals of earlier runs. */
  batch: idSchema.optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

const stepRecordSchema = z.object({ name: z.string(), duration_ms: z.number(), ...outcomeSchema.shape });
export type StepRecord = z.infer<typeof stepRecordSchema>;

export const runSchema = z.object({
  id: idSchema,
  /** `step` is one step run alone. */
  kind: z.enum(['night', 'step', 'consolidate', 'learn']),
  day: daySchema,
  offline: z.boolean(),
  started_at: timeSchema,
  ended_at: timeSchema.nullable(),
  /**
   * `aborted` received a stop request. `interrupted` exited without closing its record, which a later reader closed.
   */
  state: z.enum(['running', 'completed', 'failed', 'aborted', 'interrupted']),
  pid: z.int(),
  current_step: z.string().nullable(),
  steps: z.array(stepRecordSchema),
  /** Whether the run history omits it. */
  hidden: z.boolean(),
});
export type Run = z.infer<typeof runSchema>;
