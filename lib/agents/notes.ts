import { existsSync, statSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import glob from 'fast-glob';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import { isEncodingError, readStrictText } from '../base/read.ts';

/** A Markdown note as stored on disk, not yet redacted. */
export interface MarkdownNote {
  path: string;
  /** The front matter's `name` or `title`, else the file's name. */
  name: string;
  description: string | null;
  /** Auto-memory has `user`, `feedback`, `project` and `reference`. */
  type: string | null;
  /** The parsed front matter, with lowercase keys. */
  fields: Record<string, unknown>;
  /** The text after the front matter, with LF line endings. */
  body: string;
  /** The subdirectory in which `readNotes` found it. */
  category: string | null;
  /** The error message if the front matter is invalid. */
  problem: string | null;
  /** Set when the file is not UTF-8. The note then has no fields and an empty body. */
  encodingError?: string;
}

const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const mappingSchema = z.record(z.string(), z.unknown());

/** Returns null if `path` does not exist. */
export function readNote(path: string): MarkdownNote | null {
  try {
    const text = readStrictText(path);
    return text === null ? null : parseNote(path, text);
  } catch (error) {
    if (!isEncodingError(error)) throw error;
    return { ...parseNote(path, ''), encodingError: `${error.message} ${error.fix}` };
  }
}

function parseNote(path: string, text: string): MarkdownNote {
  const { fields, body, problem } = splitFrontMatter(text.replace(/\r\n?/g, '\n'));
  const metadata = mappingSchema.safeParse(fields.metadata).data;
  return {
    path,
    name: parseScalar(fields.name) ?? parseScalar(fields.title) ?? basename(path, extname(path)),
    description: parseScalar(fields.description),
    type: parseScalar(fields.type ?? metadata?.type)?.toLowerCase() ?? null,
    fields,
    body: body.trim(),
    category: null,
    problem,
  };
}

/** Reads the notes under `directory` recursively, sorted by path. Includes the auto-memory index `MEMORY.md`. */
export function readNotes(directory: string): MarkdownNote[] {
  const options = { cwd: directory, caseSensitiveMatch: false, followSymbolicLinks: false, onlyFiles: false };
  // Symlinks to files are included. Symlinks to directories are not followed, since they may form a cycle.
  const relativePaths = glob
    .sync('**/*.{md,markdown}', options)
    .filter((relativePath) => isFile(join(directory, relativePath)));
  return relativePaths.sort().flatMap((relativePath) => {
    const note = readNote(join(directory, relativePath));
    return note ? [{ ...note, category: dirname(relativePath) === '.' ? null : dirname(relativePath) }] : [];
  });
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function splitFrontMatter(text: string): Pick<MarkdownNote, 'fields' | 'body' | 'problem'> {
  const [frontMatter, yaml = ''] = FRONT_MATTER.exec(text) ?? [];
  // A note may start with a horizontal rule. Text between two rules is front matter only if it contains a key.
  if (!frontMatter || !/^[\w-]+[ \t]*:/m.test(yaml)) return { fields: {}, body: text, problem: null };
  const document = parseDocument(yaml);
  const mapping = document.errors.length === 0 ? tryParseMapping(() => document.toJS()) : undefined;
  const entries = Object.entries(mapping ?? {}).map(([key, value]) => [key.toLowerCase(), value] as const);
  const cause = document.errors[0]?.message.split('\n')[0] ?? 'expected a mapping of keys to values';
  return {
    fields: Object.fromEntries(entries),
    body: text.slice(frontMatter.length),
    problem: mapping ? null : `The front matter is not valid YAML: ${cause}`,
  };
}

// A value that starts with `*` parses, and then fails as an unknown alias.
function tryParseMapping(parseYaml: () => unknown): Record<string, unknown> | undefined {
  try {
    return mappingSchema.parse(parseYaml());
  } catch {
    return undefined;
  }
}

function parseScalar(value: unknown): string | null {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() || null : null;
}
