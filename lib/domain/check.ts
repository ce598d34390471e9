import * as z from 'zod';
import { matcherSchema } from './matcher.ts';
import { idSchema, projectSchema, timeSchema } from './primitives.ts';

const branchSchema = z.string().min(1).optional();

export const checkSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('forbid'), call: matcherSchema, branch: branchSchema }),
  z.strictObject({
    kind: z.literal('require_before'),
    call: matcherSchema,
    required: matcherSchema,
    branch: branchSchema,
  }),
  z.strictObject({
    kind: z.literal('require_after'),
    call: matcherSchema,
    required: matcherSchema,
    branch: branchSchema,
  }),
]);
/** A rule as data, which is evaluated over a session's tool calls. With `branch`, it applies only on that branch. */
export type Check = z.infer<typeof checkSchema>;

export const checkStatusSchema = z.object({
  /**
   * `manual`: the user wrote or accepted the check. `escalated`: a run enforced it. `demoted`: it was overridden
   * repeatedly, and is not enforced.
   */
  state: z.enum(['manual', 'escalated', 'demoted']),
  since: timeSchema,
});
export type CheckStatus = z.infer<typeof checkStatusSchema>;

export const checkLogEntrySchema = z.object({
  at: timeSchema,
  session: idSchema,
  project: projectSchema,
  learning: idSchema,
  /**
   * `refusal`: a call was refused. `request`: the agent was asked to continue at the end of a turn. `override`: it
   * repeated the refused call, or ended that turn, with the check still violated.
   */
  action: z.enum(['refusal', 'request', 'override']),
  /** Set if the learning's guard acted, rather than its `check`. */
  guard: z.literal(true).optional(),
});
/** One row of `check-log/<date>.jsonl`. */
export type CheckLogEntry = z.infer<typeof checkLogEntrySchema>;
