import { createHashId } from '../base/hash.ts';
import { type ExportedEntry, toMarkId } from '../text/export-block.ts';
import { formatQuote } from './frame.ts';
import type { IndexedLearning, RecallIndex } from './recall-index.ts';

const MAX_QUOTE_CHARS = 160;

/** Tells the agent that an entry in its instruction files is outdated. */
export interface ExportCorrection {
  key: string;
  line: string;
  /** The edited learning, whose current text is part of `line`. */
  replacement: IndexedLearning | undefined;
}

export interface ExportStatus {
  /** The learnings whose current text the agent loads. */
  exported: Set<IndexedLearning>;
  corrections: ExportCorrection[];
}

/** Compares the `entries` that `dream export` wrote into instruction files with `index`. */
export function getExportStatus(entries: readonly ExportedEntry[], index: RecallIndex): ExportStatus {
  const status: ExportStatus = { exported: new Set(), corrections: [] };
  if (entries.length === 0) return status;
  const learningsById = new Map(index.notes.map((learning) => [toMarkId(learning.id), learning]));
  const withdrawnIds = new Set(index.withdrawnIds);
  for (const entry of new Map(entries.map((each) => [`${each.id} ${each.text}`, each])).values()) {
    const learning = learningsById.get(entry.id);
    const isOutdated = learning?.exportHash && learning.exportHash !== createHashId(entry.text);
    if (isOutdated || withdrawnIds.has(entry.id)) status.corrections.push(createCorrection(entry, learning));
    else if (learning) status.exported.add(learning);
  }
  return status;
}

function createCorrection({ id, text }: ExportedEntry, replacement: IndexedLearning | undefined): ExportCorrection {
  const line = `- (withdrawn) Disregard this note in your instruction files: ${formatQuote(text, MAX_QUOTE_CHARS)}`;
  return {
    key: `withdrawn:${createHashId(id, text, replacement?.key)}`,
    line: replacement ? `${line} It is replaced by the next note.\n${replacement.line}` : line,
    replacement,
  };
}
