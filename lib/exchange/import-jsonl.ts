import { DreamError } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import type { Learning } from '../domain/learning.ts';
import { runTransaction } from '../learnings/transact.ts';
import { sanitizeText } from '../text/redact.ts';
import {
  type ImportReport,
  type ImportedLearning,
  sanitizeImportedText,
  importLearnings,
  validateMatchers,
  type SkippedItem,
} from './import-learnings.ts';
import { createProjectResolver, moveToProject, type ProjectResolver } from './import-projects.ts';
import { type ExportRow, exportRowSchema } from './jsonl-format.ts';
import { type LocatedRow, readRows } from './rows.ts';

/** Reads what `dream export jsonl` wrote. */
export function importJsonl(context: Context, path: string): ImportReport {
  const skipped: SkippedItem[] = [];
  const rows = readRows(path, exportRowSchema, skipped);
  const [firstSkipped] = skipped;
  if (firstSkipped && rows.length === 0) {
    throw new DreamError(
      'bad_path',
      `${firstSkipped.source} cannot be imported: ${firstSkipped.message}`,
      'Name a file that `dream export jsonl` wrote.',
    );
  }
  const resolveProject = createProjectResolver(context);
  const items = rows.map((row) => convertRow(row, resolveProject));
  const incoming = items.filter((item) => 'learning' in item);
  return runTransaction(context, (writer) =>
    importLearnings(context, writer, incoming, [...skipped, ...items.filter((item) => 'reason' in item)]),
  );
}

function convertRow(row: LocatedRow<ExportRow>, resolveProject: ProjectResolver): ImportedLearning | SkippedItem {
  const { location: source, dwells_until, previous, rival_wordings, undone, ...fields } = row;
  // A root commit identifies the repository, so that a local directory of its name need not be it.
  const project = fields.root_commit ? fields.project : resolveProject(source, fields.project);
  if (typeof project !== 'string') return project;
  const learning = sanitizeLearning(source, moveToProject(fields, project));
  if ('reason' in learning) return learning;
  const sanitizedPrevious =
    previous &&
    sanitizeLearning(source, moveToProject(previous, previous.project === fields.project ? project : previous.project));
  if (sanitizedPrevious && 'reason' in sanitizedPrevious) return sanitizedPrevious;
  const conflictingContents = rival_wordings
    ?.map((text) => sanitizeImportedText(source, text))
    .filter((text) => typeof text === 'string');
  return { source, learning, effectiveAt: dwells_until, previous: sanitizedPrevious, conflictingContents, undone };
}

// The file is untrusted input.
function sanitizeLearning(source: string, learning: Learning): Learning | SkippedItem {
  const content = sanitizeImportedText(source, learning.content);
  if (typeof content !== 'string') return content;
  const evidence = learning.evidence.map((quote) => ({ ...quote, text: sanitizeText(quote.text) }));
  const category = learning.category && sanitizeText(learning.category);
  return (
    validateMatchers(source, learning) ?? {
      ...learning,
      content,
      evidence,
      category,
      tags: learning.tags.map(sanitizeText),
    }
  );
}
