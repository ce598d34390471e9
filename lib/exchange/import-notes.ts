import { realpathSync } from 'node:fs';
import * as z from 'zod';
import { DreamError } from '../base/errors.ts';
import { createHashId } from '../base/hash.ts';
import { validateValue } from '../base/json.ts';
import type { Context } from '../domain/context.ts';
import { type LearningType, learningTypeSchema } from '../domain/learning.ts';
import { MAX_LEARNING_CHARS } from '../domain/limits.ts';
import { confidenceSchema } from '../domain/primitives.ts';
import { createLearning } from '../proposals/applier.ts';
import { isMemoryIndex, listMemoryDirectories } from '../agents/auto-memory.ts';
import { runTransaction } from '../learnings/transact.ts';
import { type MarkdownNote, readNotes } from '../agents/notes.ts';
import type { Store } from '../learnings/store.ts';
import { stripExportBlock } from '../text/export-block.ts';
import { sanitizeText } from '../text/redact.ts';
import {
  type ImportReport,
  type ImportedLearning,
  sanitizeImportedText,
  importLearnings,
  validateMatchers,
  assertDirectory,
  type SkippedItem,
} from './import-learnings.ts';
import { computeNoteChecksum, exportKeysSchema } from './note-format.ts';
import { createProjectResolver, type ProjectResolver } from './import-projects.ts';
import { slugifyName } from '../projects/identity.ts';

const NOTE_CONFIDENCE = 7;
const AUTO_MEMORY_TYPES = new Map<string | null, LearningType>([
  ['user', 'preference'],
  ['feedback', 'preference'],
  ['project', 'architecture'],
  ['reference', 'operational'],
]);

// Other tools also write front matter, so a field with an unexpected value is ignored.
const extrasSchema = z.object({
  project: z.string().trim().min(1).optional().catch(undefined),
  category: z.string().trim().min(1).optional().catch(undefined),
  confidence: z.coerce.number().pipe(confidenceSchema).catch(NOTE_CONFIDENCE),
  tags: z.union([z.array(z.coerce.string()), z.string().transform((text) => text.split(','))]).catch([]),
});

export interface ImportDestination {
  /** From `--project`. */
  explicitProject: string | undefined;
  /** For notes that name no project. */
  defaultProject: string;
}

export interface NotesImportReport extends ImportReport {
  /** Paths of the notes that were imported as their `description`, because the body exceeds the length limit. */
  shortened: string[];
}

/** One Markdown file is one learning. */
export function importNotes(
  context: Context,
  directory: string,
  { explicitProject, defaultProject }: ImportDestination,
): NotesImportReport {
  assertDirectory(directory);
  const notes = readNotes(realpathSync(directory)).map(removeExportBlock);
  if (notes.length === 0)
    throw new DreamError('not_found', `${directory} contains no Markdown notes.`, 'Name a directory of .md files.');
  const memoryDirectories = listMemoryDirectories(context).map(({ path, project }) => ({
    pathPrefix: `${realpathSync(path)}/`,
    project,
  }));
  const resolveProject = createProjectResolver(context);
  const convertedNotes = notes.map((note) => {
    const extras = extrasSchema.parse(note.fields);
    const owner = memoryDirectories.find(({ pathPrefix }) => note.path.startsWith(pathPrefix))?.project;
    const project =
      explicitProject ??
      (extras.project ? resolveNoteProject(resolveProject, note, extras.project) : (owner ?? defaultProject));
    if (typeof project !== 'string') return { note, item: project };
    return { note, item: convertNote(note, { ...extras, project }, context.now()) };
  });
  const report = runTransaction(context, (writer) => {
    const items = convertedNotes.map(({ note, item }) =>
      'learning' in item && note.fields.dreaming_id ? mergeExportedNote(note, item, writer.store) : item,
    );
    return importLearnings(
      context,
      writer,
      items.filter((item) => 'learning' in item),
      items.filter((item) => 'reason' in item),
    );
  });
  const skippedPaths = new Set(report.skipped.map(({ source }) => source));
  const shortenedNotes = notes.filter((note) => needsShortening(note) && !skippedPaths.has(note.path));
  return { ...report, shortened: shortenedNotes.map(({ path }) => path) };
}

// The entries of a block are learnings already, the user's or a teammate's.
function removeExportBlock(note: MarkdownNote): MarkdownNote {
  return note.fields.dreaming_id ? note : { ...note, body: stripExportBlock(note.body).trim() };
}

function resolveNoteProject(resolveProject: ProjectResolver, note: MarkdownNote, name: string): string | SkippedItem {
  // `dream export` wrote the stored name, which must not resolve to another project.
  return note.fields.dreaming_id && name === slugifyName(name) ? name : resolveProject(note.path, name);
}

// The description is used whole: a truncated body could end before a condition or in the middle of a command.
function needsShortening({ body, description }: MarkdownNote): boolean {
  return description !== null && (body.length > MAX_LEARNING_CHARS || sanitizeText(body).length > MAX_LEARNING_CHARS);
}

/** Maps a note from `dream export` to its stored learning, which keeps the fields that a note cannot represent. */
function mergeExportedNote(
  note: MarkdownNote,
  { source, learning: parsed }: ImportedLearning,
  store: Store,
): ImportedLearning | SkippedItem {
  const exportKeys = validateValue(note.fields, exportKeysSchema);
  if (!exportKeys.ok) return { source, reason: 'bad_front_matter', message: exportKeys.problem };
  const { dreaming_id: id, dreaming_checksum, ...keys } = exportKeys.value;
  const { project, type, content, confidence, category, tags } = parsed;
  const stored = store.getHead(id);
  // A note has no `check` key if it has no check.
  const { check: _check, check_status: _status, ...base } = stored ?? parsed;
  const learning = { ...base, ...keys, id, project, type, content, confidence, category, tags };
  if (stored && stored.content !== content) learning.source = 'user-stated';
  const isCurrent = stored !== undefined && computeNoteChecksum(stored) === dreaming_checksum;
  // An unmodified note changes nothing, even if the stored learning is newer.
  if (stored && computeNoteChecksum({ ...learning, ...keys }) === dreaming_checksum)
    return { source, learning: stored };
  return validateMatchers(source, learning) ?? { source, learning, isCurrent };
}

function convertNote(
  note: MarkdownNote,
  extras: z.infer<typeof extrasSchema> & { project: string },
  now: Date,
): ImportedLearning | SkippedItem {
  const source = note.path;
  if (note.encodingError) return { source, reason: 'not_text', message: note.encodingError };
  if (note.problem) return { source, reason: 'bad_front_matter', message: note.problem };
  if (isMemoryIndex(note)) return { source, reason: 'index', message: 'It only lists other notes.' };
  const content = sanitizeImportedText(
    source,
    note.body === '' || needsShortening(note) ? (note.description ?? '') : note.body,
  );
  if (typeof content !== 'string') return content;
  const autoMemoryType = AUTO_MEMORY_TYPES.get(note.type);
  const category = note.category ?? extras.category;
  const learning = createLearning(
    {
      id: createHashId('note', extras.project, source),
      project: extras.project,
      type: autoMemoryType ?? learningTypeSchema.catch('pattern').parse(note.type),
      content,
      source: autoMemoryType ? 'observed' : 'user-stated',
      confidence: extras.confidence,
      category: category ? sanitizeText(category) : null,
      tags: [...new Set(extras.tags.map((tag) => sanitizeText(tag.trim().toLowerCase())).filter(Boolean))].sort(),
    },
    now,
  );
  return { source, learning };
}
