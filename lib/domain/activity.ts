import * as z from 'zod';
import { occurrenceSchema } from './evidence.ts';
import { idSchema, projectSchema, timeSchema } from './primitives.ts';

const commonFields = { ...occurrenceSchema.shape, project: projectSchema };

const lintViolationSchema = z.object({
  linter: z.string(),
  rule: z.string(),
  /** As the linter printed it. Absent if it named no file. */
  path: z.string().optional(),
  /** The maximum line length, if the linter printed one. */
  limit: z.number().optional(),
});
export type LintViolation = z.infer<typeof lintViolationSchema>;

const callSchema = z.object({
  kind: z.literal('call'),
  ...commonFields,
  /** Every agent's shell tool is called `Bash` here. */
  tool: z.string(),
  /** The command, path, pattern or URL, redacted. */
  input: z.string(),
  /** `refused` calls never ran: the user, a hook or a permission rule stopped them. */
  outcome: z.enum(['ok', 'failed', 'refused']),
  /** An excerpt of the error. An `ok` call has one when its output indicates a failure that a pipe masked. */
  error: z.string().nullable(),
  /** The lint and format rules that the output reports as broken. Absent if there are none. */
  violations: z.array(lintViolationSchema).optional(),
  /** Set on the first call of a turn that has no prompt row, because the user only pasted text. */
  starts_turn: z.literal(true).optional(),
});
/** `record` is the tool use id. */
export type CallActivity = z.infer<typeof callSchema>;

const promptSchema = z.object({
  kind: z.literal('prompt'),
  ...commonFields,
  text: z.string(),
  /** Set if the agent's turn had not ended. Any other prompt starts a turn. */
  mid_turn: z.literal(true).optional(),
  /** If `text` only agrees to the agent's question: the end of that message, redacted. */
  approved_plan: z.string().optional(),
});
/** A prompt that the user typed. */
export type PromptActivity = z.infer<typeof promptSchema>;

export const activitySchema = z.discriminatedUnion('kind', [callSchema, promptSchema]);
/** The history over which mistakes are found, triggers replayed and recurrence measured. */
export type Activity = z.infer<typeof activitySchema>;

export const sessionSchema = z.object({
  id: idSchema,
  agent: z.string(),
  project: projectSchema,
  started_at: timeSchema,
  last_at: timeSchema,
});
export type Session = z.infer<typeof sessionSchema>;
