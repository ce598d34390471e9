import * as z from 'zod';
import { idSchema, timeSchema } from './primitives.ts';
import { targetSchema } from './proposal.ts';

export type Arm = 'baseline' | 'treatment' | 'full_context';

const armSchema = z.object({
  /** Runs that executed. The others are only counted, in `not_executed`. */
  runs: z.int(),
  not_executed: z.int(),
  passed: z.int(),
  /** From 0 to 10. Null when no run has a score. */
  mean_score: z.number().nullable(),
  mean_input_tokens: z.number().nullable(),
  mean_turns: z.number().nullable(),
});
export type ArmSummary = z.infer<typeof armSchema>;

const regressionSchema = z.object({
  checks: z.array(z.string()),
  /** The user's own learnings that the failing runs received. */
  learnings: z.array(targetSchema),
  /** The automatic batches that it was traced to. */
  batches: z.array(idSchema),
});
export type Regression = z.infer<typeof regressionSchema>;

const rowSchema = z.object({
  task: idSchema,
  kind: z.string(),
  bucket: z.enum(['regression', 'uplift', 'neutral', 'high_value', 'redundant', 'gap', 'inconclusive', 'error']),
  baseline: armSchema,
  treatment: armSchema,
  full_context: armSchema.nullable(),
  delta: z.number().nullable(),
  /** Every learning that a hook delivered to the agent. */
  delivered: z.array(idSchema),
  /** Set only when reruns confirmed it. */
  regression: regressionSchema.nullable(),
  /** What the pipeline integrated from each corpus of a dreamed task. */
  dreamed: z.object({ signal: z.int(), noise: z.int() }).nullable(),
  /** Why the row is not a full measurement. */
  error: z.string().nullable(),
});
export type EvalRow = z.infer<typeof rowSchema>;

export const evalRecordSchema = z.object({
  id: idSchema,
  at: timeSchema,
  suite: z.enum(['smoke', 'full']),
  model: z.string(),
  runs: z.int(),
  offline: z.boolean(),
  /** False for an offline eval, a subset of the tasks, or too few runs. */
  counts_for_gate: z.boolean(),
  /** The journal's newest transaction when the eval began. */
  store_seq: z.int(),
  /** An eval is `interrupted` from its start until it ends, so that a killed eval is recorded. */
  status: z.enum(['complete', 'harness_broken', 'budget_abort', 'interrupted']),
  failure: z.object({ code: z.string(), message: z.string(), fix: z.string() }).nullable(),
  estimated_usd: z.number(),
  cost_usd: z.number(),
  /** Hashes of the prompts that it used, by name. */
  prompts: z.record(z.string(), z.string()),
  rows: z.array(rowSchema),
});
/** The content of `evals/<id>/results.json`. */
export type EvalRecord = z.infer<typeof evalRecordSchema>;

export interface EvalGate {
  gate: 'open' | 'closed' | 'paused';
  code: string;
  reason: string;
  /** The start time of the eval that determined `gate`. */
  since: string | null;
}
