import { DreamError } from '../../base/errors.ts';
import { parseJsonl, writeJsonl } from '../../base/jsonl.ts';
import { readStrictText } from '../../base/read.ts';
import type { Context } from '../../domain/context.ts';
import { listAllLearnings } from '../../learnings/listing.ts';
import { getLearningSnapshot } from '../../learnings/snapshot.ts';
import { openStore } from '../../learnings/store.ts';
import { type ExportRow, exportRowSchema } from '../jsonl-format.ts';
import { listKnownIds } from '../../learnings/known-ids.ts';
import { isSelected, type ExportSelection } from './selection.ts';

/** Every learning, whatever its state, oldest first. */
export function createExportRows(context: Context, selection: ExportSelection): ExportRow[] {
  const store = openStore(context);
  return listAllLearnings(store)
    .filter((learning) => isSelected(learning, selection))
    .map((learning) => getLearningSnapshot(store, learning.id) ?? { ...learning, undone: true });
}

/** Replaces only an earlier export of this store. */
export function writeRows(context: Context, path: string, rows: readonly ExportRow[]): void {
  const previous = parseJsonl(readStrictText(path) ?? '', exportRowSchema);
  const fix = 'Name another file, or delete that one.';
  const [corruptRow] = previous.corruptRows;
  if (corruptRow) {
    const message = `${path} exists, and is not an earlier export: line ${corruptRow.lineNumber} is not a learning.`;
    throw new DreamError('bad_path', message, fix);
  }
  const knownIds = listKnownIds(openStore(context));
  const foreignRow = previous.rows.find(({ value }) => !knownIds.has(value.id));
  if (foreignRow) {
    const message = `${path} line ${foreignRow.lineNumber} contains a learning that is not in this store, so the file was left as it is.`;
    throw new DreamError('bad_path', message, fix);
  }
  writeJsonl(path, rows);
}
