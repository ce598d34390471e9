import { deduplicateBy } from '../../base/collections.ts';
import type { Learning } from '../../domain/learning.ts';
import { createLearning } from '../../proposals/applier.ts';
import { sanitizeText } from '../../text/redact.ts';
import { type ImportedLearning, sanitizeImportedText, type SkippedItem } from '../import-learnings.ts';
import type { LocatedRow } from '../rows.ts';
import { toLocalId, type StoreRow, parseTrigger, truncateToLimit } from './rows.ts';

const DEFAULT_CONFIDENCE = 5;

type Row = LocatedRow<StoreRow>;

/** Replays one project's rows and returns the resulting learnings. */
export function replayRows(project: string, rows: readonly Row[], skipped: SkippedItem[]): ImportedLearning[] {
  const heads = new Map<string, ImportedLearning>();
  const addLearning = (row: Row, previous?: ImportedLearning): void => {
    const item = convertRow(project, row, previous?.learning);
    if ('reason' in item) skipped.push(item);
    else heads.set(row.id, { ...item, effectiveAt: getLaterTime(item.effectiveAt, previous?.effectiveAt) });
  };
  let pendingRows = deduplicateBy(rows, ({ id }) => id).sort(
    (left, right) => left.timestamp.localeCompare(right.timestamp) || left.id.localeCompare(right.id),
  );
  // Machines' clocks differ, so an event can sort before the learning that it is about.
  for (let previousCount = -1; previousCount !== pendingRows.length;) {
    previousCount = pendingRows.length;
    pendingRows = pendingRows.filter((row) => {
      const target = heads.get(row.target_id ?? '');
      if (!row.op || row.op === 'add') addLearning(row);
      else if (!target) return true;
      else if (row.op === 'supersede') {
        addLearning(row, target);
        if (heads.has(row.id))
          Object.assign(target.learning, { status: 'superseded', superseded_by: toLocalId(row.id) });
      } else applyVerdictRow(target.learning, row);
      return false;
    });
  }
  skipped.push(
    ...pendingRows.map(({ location, target_id }) => ({
      source: location,
      reason: 'orphan',
      message: `Its target ${target_id} is missing.`,
    })),
  );
  return [...heads.values()];
}

function applyVerdictRow(learning: Learning, { op, auto, timestamp }: Row): void {
  if (op === 'contradict') learning.contradictions++;
  else if (op === 'deprecate') learning.status = 'deprecated';
  else {
    learning.uses++;
    if (!auto) learning.last_verified = timestamp;
  }
}

function convertRow(project: string, row: Row, previous: Learning | undefined): ImportedLearning | SkippedItem {
  const content = sanitizeImportedText(row.location, truncateToLimit(row.content ?? ''));
  const type = row.type ?? previous?.type;
  if (typeof content !== 'string') return content;
  if (!type) return { source: row.location, reason: 'invalid_row', message: 'It has no type.' };
  const source = row.source ?? previous?.source ?? 'observed';
  const predecessor = previous?.id ?? (row.supersedes && toLocalId(row.supersedes));
  const learning = createLearning(
    {
      id: toLocalId(row.id),
      project,
      type,
      content,
      source: source === 'cross-model' ? 'inferred' : source,
      status: row.superseded_by ? 'superseded' : row.deprecated ? 'deprecated' : 'active',
      confidence: row.confidence ?? previous?.confidence ?? DEFAULT_CONFIDENCE,
      tags: [...(row.tags ?? []), ...(row.files ?? []).map((file) => `file:${file}`)].map(sanitizeText),
      trigger: parseTrigger(row.trigger) ?? previous?.trigger ?? null,
      uses: row.uses ?? 0,
      contradictions: row.contradictions ?? 0,
      last_verified: row.last_verified ?? row.timestamp,
      supersedes: predecessor ? [predecessor] : [],
      superseded_by: row.superseded_by ? toLocalId(row.superseded_by) : null,
    },
    new Date(row.timestamp),
  );
  return { source: row.location, learning, effectiveAt: row.dwell_until ?? undefined };
}

function getLaterTime(left: string | undefined, right: string | undefined): string | undefined {
  return (left ?? '') > (right ?? '') ? left : right;
}
