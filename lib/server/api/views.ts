import type { Learning } from '../../domain/learning.ts';
import type { Quote } from '../../domain/quote.ts';
import type { Transaction } from '../../domain/transaction.ts';
import { formatScore, describeSpeaker, describeOperation } from '../../reports/format.ts';
import type { Store } from '../../learnings/store.ts';

export interface QuoteView extends Quote {
  speaker: string;
}

/** A journal transaction without its learning snapshots. */
export interface ChangeView extends Pick<Transaction, 'id' | 'at' | 'actor' | 'op' | 'batch' | 'run' | 'model'> {
  verb: string;
  proposal: string | null;
  /** The current version. `is_reworded` is set if its content was edited after this transaction. */
  learning: (Pick<Learning, 'id' | 'project' | 'content'> & { is_reworded: boolean }) | null;
  /** The contents that the transaction replaced. */
  was: string[];
  /** For an edit, the fields that it set. */
  fields: string[];
  note: string | null;
  score: string | null;
  undone: boolean;
  dwells_until: string | null;
}

const HIDDEN_FIELDS = ['source', 'contradictions', 'last_verified'];

export function toQuoteView(quote: Quote): QuoteView {
  return { ...quote, speaker: describeSpeaker(quote) };
}

export function toChangeView(transaction: Transaction, store: Store): ChangeView {
  const { id, at, actor, op, batch, run, model, body, decision, effective_at } = transaction;
  const changes = body?.changes ?? [];
  const subject = changes[0]?.after ?? changes[0]?.before;
  const current = subject && (store.getHead(subject.id) ?? subject);
  const undone = store.findInverse(transaction) !== undefined;
  return {
    id,
    at,
    actor,
    op,
    batch,
    run,
    model,
    verb: describeOperation(transaction),
    proposal: decision?.proposal ?? null,
    learning: current
      ? {
          id: current.id,
          project: current.project,
          content: current.content,
          is_reworded: current.content !== subject.content,
        }
      : null,
    was: changes.flatMap(({ before }) => (before && before.content !== subject?.content ? [before.content] : [])),
    fields: op === 'edit' ? listEditedFields(changes[0]?.before, changes[0]?.after) : [],
    note: body?.note ?? null,
    score: decision?.eligibility ? formatScore(decision.eligibility) : null,
    undone,
    dwells_until: (!undone && store.isPendingActivation(transaction) && effective_at) || null,
  };
}

function listEditedFields(before?: Learning | null, after?: Learning | null): string[] {
  const previousValues = new Map<string, unknown>(Object.entries(before ?? {}));
  return Object.entries(after ?? {})
    .filter(
      ([name, value]) =>
        !HIDDEN_FIELDS.includes(name) && JSON.stringify(value) !== JSON.stringify(previousValues.get(name)),
    )
    .map(([name]) => name);
}
