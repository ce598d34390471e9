import { lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listFileNames, readText } from '../../base/read.ts';
import { createDirectory, writeFileAtomic } from '../../base/write.ts';
import type { Context } from '../../domain/context.ts';
import { listForgottenIds } from '../../learnings/forget.ts';
import { listAllLearnings } from '../../learnings/listing.ts';
import { openStore } from '../../learnings/store.ts';
import { isUnmodifiedNote, formatNote, plainIdSchema } from '../note-format.ts';
import { isSelected, type ExportSelection } from './selection.ts';
import { filterUnscoped } from '../../projects/branch-states.ts';

export interface NotesReport {
  exported: number;
  removed: number;
  /** Paths that were skipped because the file there is foreign or modified. */
  left_alone: string[];
}

/** Writes one file per live learning. Only unmodified notes from an earlier export are replaced or removed. */
export function exportNotes(context: Context, directory: string, selection: ExportSelection): NotesReport {
  const store = openStore(context);
  const live = new Map(
    filterUnscoped(context.home, store.listLive(context.config)).map((learning) => [learning.id, learning]),
  );
  const selected = listAllLearnings(store).filter((learning) => isSelected(learning, selection));
  const ids = [...selected.map(({ id }) => id), ...listForgottenIds(store)];
  const report: NotesReport = { exported: 0, removed: 0, left_alone: [] };
  createDirectory(directory);
  const names = new Set(listFileNames(directory));
  for (const id of new Set(ids.filter((id) => plainIdSchema.safeParse(id).success))) {
    const path = join(directory, `${id}.md`);
    const learning = live.get(id);
    const existingText = names.has(`${id}.md`) ? (lstatSync(path).isFile() ? readText(path) : '') : null;
    if (existingText !== null && !isUnmodifiedNote(existingText, id)) report.left_alone.push(path);
    else if (learning) {
      const text = formatNote(learning);
      if (text !== existingText) writeFileAtomic(path, text);
      report.exported++;
    } else if (existingText !== null) {
      rmSync(path);
      report.removed++;
    }
  }
  return report;
}
