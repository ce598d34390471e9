import * as z from 'zod';
import { checkSchema } from './check.ts';
import { daySchema, idSchema, projectSchema, timeSchema } from './primitives.ts';

const countSchema = z.int().min(0);
const tallySchema = z.object({ applied: countSchema, broken: countSchema });

/** In the order of a report. */
export const AUDIT_STATUSES = [
  'broken',
  'followed',
  'never_applied',
  'not_loaded',
  'uncheckable',
  'invalid_check',
  'not_compiled',
] as const;

const auditedRuleSchema = z.object({
  /** A passage with several checks has one entry, and one id, for each. */
  id: idSchema,
  text: z.string(),
  heading: z.string(),
  /** Relative to the audited directory if it is below it, else absolute or below `~`. */
  file: z.string(),
  line: z.int().nullable(),
  /** The display names of the agents that load it. Other agents' sessions are not counted. */
  agents: z.array(z.string()),
  /** When it got its present text. Null if git cannot tell, and then every session counts. */
  since: timeSchema.nullable(),
  /** `not_loaded`: no session was run by one of `agents`. `not_compiled`: the model has not answered for it. */
  status: z.enum(AUDIT_STATUSES),
  check: checkSchema.nullable(),
  /** Null without a check. Only sessions that started at or after `since` are counted. */
  counts: tallySchema
    .extend({
      /** What `applied` and `broken` count. A `forbid` check applies to each turn in which the agent made a call. */
      unit: z.enum(['call', 'turn']),
      /** Calls that the user asked for, which are in neither count. */
      requested: countSchema,
      sessions: countSchema,
      broken_sessions: countSchema,
    })
    .nullable(),
  /** The sessions that started before `since`, which cannot have broken it. Null if the check never applied in them. */
  before: tallySchema.nullable(),
  /** The latest violation in each of the latest sessions with one. */
  examples: z.array(z.object({ session: idSchema, record: idSchema, at: timeSchema, call: z.string() })),
});
export type AuditedRule = z.infer<typeof auditedRuleSchema>;

export const auditSchema = z.object({
  project: projectSchema,
  created_at: timeSchema,
  files: z.array(z.string()),
  /** The subdirectories in which an agent has worked and whose own instruction file was not audited. */
  unaudited_directories: z.array(z.string()),
  sessions: countSchema,
  calls: countSchema,
  first_day: daySchema,
  last_day: daySchema,
  /** Worst first. */
  rules: z.array(auditedRuleSchema),
  /** The number of passages in which the model found no rule. */
  other_passages: countSchema,
  /** The cost of this run alone. */
  cost_usd: z.number(),
  problems: z.array(z.string()),
});
export type Audit = z.infer<typeof auditSchema>;

/** What an audit would send to the model. */
export interface AuditEstimate {
  project: string;
  /** The files with passages that are not cached. */
  files: { file: string; passages: number }[];
  cached_passages: number;
  /** Where the requests go, in words. Null if `problem` is set. */
  destination: string | null;
  /** Why the requests cannot be sent, and the fix. */
  problem: string | null;
  model: string;
  /** The input of each request, exactly as it would be sent after `prompts/audit.md`. */
  requests: string[];
  /** Null if the model's price is not known. */
  estimated_usd: number | null;
}
