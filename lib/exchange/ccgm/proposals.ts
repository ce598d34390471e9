import { formatUtcDay } from '../../base/clock.ts';
import { createHashId } from '../../base/hash.ts';
import { MAX_EXCERPT_CHARS } from '../../domain/limits.ts';
import { matcherSchema } from '../../domain/matcher.ts';
import { type Proposal, proposalKindSchema, toProposalTarget } from '../../domain/proposal.ts';
import type { Store } from '../../learnings/store.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { sanitizeText } from '../../text/redact.ts';
import { sanitizeImportedText, type SkippedItem } from '../import-learnings.ts';
import type { LocatedRow } from '../rows.ts';
import { toLocalId, type ProposalRow, truncateToLimit } from './rows.ts';

const DEFAULT_CONFIDENCE = 5;

export function convertProposalRow(row: LocatedRow<ProposalRow>, store: Store, now: Date): Proposal | SkippedItem {
  const source = row.location;
  if (row.status !== 'pending' && row.status !== 'rejected')
    return { source, reason: 'decided', message: `It is ${row.status} already.` };
  const kind = proposalKindSchema.parse(row.kind.replace('learning_', ''));
  const target = store.getHead(toLocalId(row.target_id ?? ''));
  if (kind !== 'add' && !target)
    return { source, reason: 'target_gone', message: `Its target ${row.target_id} is not in the store.` };
  const content =
    kind === 'add' || kind === 'supersede' ? sanitizeImportedText(source, truncateToLimit(row.content ?? '')) : null;
  if (content !== null && typeof content !== 'string') return content;

  const fileDay = /(\d{4}-\d\d-\d\d)\.jsonl(?:\.gz)?:\d+$/.exec(source)?.[1];
  const at = row.generated_at ?? new Date(Date.parse(fileDay ?? '') || now).toISOString();
  const { project } = row;
  const type = row.type ?? target?.type ?? 'pattern';
  // A trigger that cannot be used is kept, so that closing the backlog can name it.
  const trigger = matcherSchema.safeParse(row.trigger).data ?? null;
  return {
    id: toLocalId(row.id),
    day: formatUtcDay(at),
    created_at: at,
    run: 'ccgm',
    kind,
    producer: 'import',
    project,
    targets: kind !== 'add' && target ? [toProposalTarget(target)] : [],
    lesson: content === null ? null : { type, content, category: null, trigger, mistake: null },
    confidence: row.confidence ?? DEFAULT_CONFIDENCE,
    evidence: row.evidence.map(({ session_id, excerpt, started_at }) => ({
      record: createHashId(session_id, excerpt),
      session: session_id || 'unknown',
      at: started_at ?? at,
      kind: 'conclusion',
      project,
      own_words: false,
      text: truncateEnd(sanitizeText(excerpt), MAX_EXCERPT_CHARS),
    })),
    justification: sanitizeText(row.justification ?? ''),
    model: null,
    prompt_hash: null,
    replaces: [],
  };
}
