import * as z from 'zod';
import { decisionSchema } from './decision.ts';
import { learningSchema } from './learning.ts';
import { idSchema, projectSchema, timeSchema } from './primitives.ts';
import { draftSchema, proposalKindSchema } from './proposal.ts';

export const JOURNAL_VERSION = 1;

export const changeSchema = z.object({
  id: idSchema,
  before: learningSchema.nullable(),
  after: learningSchema.nullable(),
});
export type Change = z.infer<typeof changeSchema>;

const anomalySchema = z.object({
  /** Identifies the occurrence, so that one that is seen in several runs counts once. */
  key: z.string(),
  reason: z.enum([
    'batch_eviction_concentration',
    'session_citation_concentration',
    'rolling_add_rate_exceeded',
    'recurrence_spike',
    'eval_regression',
  ]),
  batches: z.array(idSchema),
});
/** An indication that an integrated or proposed change is harmful. */
export type Anomaly = z.infer<typeof anomalySchema>;

export const bodySchema = z.object({
  /** Makes the digest of an erased body useless for guessing its text. */
  salt: z.string(),
  project: projectSchema.optional(),
  changes: z.array(changeSchema),
  /** The proposer's justification, or the user's reason. */
  note: z.string().optional(),
  /** The draft that the user rejected, stored so that it is not proposed again. */
  rejected: draftSchema.optional(),
  /** The conflicting contents that the user was shown, and that this change resolves. */
  settles: z.array(z.string()).optional(),
});
export type TransactionBody = z.infer<typeof bodySchema>;

export const transactionSchema = z.object({
  v: z.literal(JOURNAL_VERSION),
  id: idSchema,
  /** One more than the highest `seq` that the writer had seen on any machine. It orders transactions; `at` does not. */
  seq: z.int(),
  at: timeSchema,
  writer: z.string(),
  /** The highest `seq` that the writer had seen of each other machine. */
  seen: z.record(z.string(), z.int()).optional(),
  actor: z.enum(['person', 'auto']),
  op: z.enum([
    ...proposalKindSchema.options,
    'edit',
    'import',
    'decide',
    'veto',
    'revert',
    'restore',
    'forget',
    'anomaly',
    'suspend',
    'resume',
  ]),
  /** The end of the activation delay. Until then, the previous version stays visible. */
  effective_at: timeSchema.optional(),
  run: idSchema.optional(),
  batch: idSchema.optional(),
  decision: decisionSchema.optional(),
  producer: draftSchema.shape.producer.optional(),
  model: z.string().optional(),
  prompt_hash: z.string().optional(),
  /** The transactions that this one is the inverse of. */
  undoes: z.array(idSchema).optional(),
  /** The learnings whose creation it undoes. */
  removes: z.array(idSchema).optional(),
  /** The transactions whose bodies this one erased. */
  erases: z.array(idSchema).optional(),
  /** The learnings that it erased permanently. */
  forgets: z.array(idSchema).optional(),
  /** The rest of the erasure scope, for other machines to apply. `projects` contains salted hashes. */
  scope: z
    .object({
      sessions: z.array(z.string()),
      records: z.array(z.string()),
      projects: z.array(z.string()),
      salt: z.string(),
      /** Salted hashes of the erased contents, by which an import recognizes them. */
      contents: z.array(z.string()).optional(),
      /** Salted hashes of the root commits of `projects`, which exempt unrelated repositories of the same name. */
      root_commits: z.array(z.string()).optional(),
    })
    .optional(),
  anomaly: anomalySchema.optional(),
  /** Set on a placeholder for a line that its machine did not sync. It is no transaction, and only links the chain. */
  withheld: z.literal(true).optional(),
  /** Set on every line of a write except the last, which commits the write. */
  more: z.literal(true).optional(),
  /** SHA-256 of `body`. The hash covers this and not the body, so that a body can be erased. */
  digest: z.string(),
  prev: z.string().nullable(),
  hash: z.string(),
  /** All of the transaction's text. Null once forgotten. */
  body: bodySchema.nullable(),
});
/** One line of the journal. */
export type Transaction = z.infer<typeof transactionSchema>;

type GeneratedField = 'v' | 'id' | 'seq' | 'at' | 'writer' | 'seen' | 'more' | 'digest' | 'prev' | 'hash' | 'body';
/** What a caller supplies for one transaction; the journal adds the rest. */
export type TransactionInput = Omit<Transaction, GeneratedField> & Partial<Omit<TransactionBody, 'salt'>>;

/** Whether the writer of `later` had seen `earlier`. False in both directions for concurrent transactions. */
export function isCausallyAfter(later: Transaction, earlier: Transaction): boolean {
  if (later.writer === earlier.writer) return later.seq > earlier.seq;
  return (later.seen?.[earlier.writer] ?? 0) >= earlier.seq;
}

export function listCreatedIds({ body }: Transaction): string[] {
  return body?.changes.filter(({ before }) => before === null).map(({ id }) => id) ?? [];
}

export function isContentChange({ body }: Transaction): boolean {
  return body?.changes.some(({ before, after }) => before && after && before.content !== after.content) ?? false;
}
