import { accessSync, constants, existsSync, lstatSync, readlinkSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { DreamError } from '../../base/errors.ts';
import { createEncodingError, readStrictText, ignoreEnoent } from '../../base/read.ts';
import { writeFileAtomic } from '../../base/write.ts';
import type { Learning } from '../../domain/learning.ts';
import {
  BLOCK_END,
  BLOCK_START,
  type BlockSegment,
  escapeEntryText,
  formatEntry,
  hasConflictMarkers,
  matchesEntryText,
  parseSegments,
  toMarkId,
} from '../../text/export-block.ts';
import type { Ownership } from '../../learnings/export-ownership.ts';

const SHARED_FILE_MODE = 0o644;
const MARKER = /<!--\s*dreaming\s*:\s*(?:start|end)\b/gi;
const LEARNING_MARK = /<!-- dreaming:\w+ -->/;
const BLOCK_PATTERN = new RegExp(
  String.raw`(?<=(?:^|[\r\n])\ufeff?[ \t]*)${BLOCK_START}[ \t]*(?:\r\n?|\n)([^]*?)(?<=[\r\n])[ \t]*${BLOCK_END}(?=[ \t]*(?:[\r\n]|$))`,
);
const HEADING = `## Learned from past sessions

These notes can be out of date, and what the user asks now comes first. \`dream export\` rewrites this section.

`;
const HEADING_WORDS = HEADING.trim()
  .split(/\s+/)
  .map((word) => RegExp.escape(word));
// A formatter may have changed the whitespace.
const HEADING_PATTERN = new RegExp(String.raw`^\s*${HEADING_WORDS.join(String.raw`\s+`)}\s*\n`);

export interface BlockFile {
  path: string;
  /** With its byte order mark. Empty when the file is missing. */
  text: string;
  /** As the block has it, with the blank lines around it. */
  heading: string;
  /** The block's content below the heading. */
  segments: BlockSegment[];
}

/** Throws when the file is not UTF-8 or its block is damaged or has a merge conflict. */
export function readBlock(path: string): BlockFile {
  const text = readStrictText(path, { ignoreBOM: true }) ?? '';
  if (text.includes('\0')) throw createEncodingError(path);
  const markerCount = text.match(MARKER)?.length ?? 0;
  const body = markerCount === 2 ? BLOCK_PATTERN.exec(text)?.[1] : undefined;
  if (body === undefined && (markerCount > 0 || LEARNING_MARK.test(text))) {
    throw new DreamError(
      'damaged_block',
      `The markers of Dreaming's block in ${path} are damaged or doubled, so it was left as it is.`,
      `Leave one line ${BLOCK_START} before the block and one line ${BLOCK_END} after it.`,
    );
  }
  if (hasConflictMarkers(text)) {
    throw new DreamError(
      'damaged_block',
      `Dreaming's block in ${path} has an unresolved merge conflict, so it was left as it is.`,
      "Keep both sides' entries and delete git's marker lines. Each person's next export then corrects their own entries.",
    );
  }
  const bodyText = (body ?? '').replace(/\r\n?/g, '\n');
  const heading = HEADING_PATTERN.exec(bodyText)?.[0] ?? '';
  return { path, text, heading: heading || HEADING, segments: parseSegments(bodyText.slice(heading.length)) };
}

/** Makes `learnings` this store's entries in the block, which is appended if missing. Returns whether the file changed. */
export function writeBlock(file: BlockFile, learnings: readonly Learning[], ownership: Ownership): boolean {
  const text = replaceBlock(file, mergeEntries(file.segments, learnings, ownership));
  if (text === file.text) return false;
  ignoreEnoent(() => accessSync(file.path, constants.W_OK));
  writeFileAtomic(resolveDanglingLink(file.path), text, SHARED_FILE_MODE);
  return true;
}

// Entries keep their position and line breaks. New ones follow the exporter's last, so that git can merge two people's.
function mergeEntries(
  segments: readonly BlockSegment[],
  learnings: readonly Learning[],
  { tag, isOwn }: Ownership,
): string[] {
  const pending = new Map<string | undefined, Learning>(learnings.map((learning) => [toMarkId(learning.id), learning]));
  const updatedSegments = segments.flatMap((segment) => {
    if (!isOwn(segment)) return segment;
    const learning = pending.get(segment.id);
    pending.delete(segment.id);
    if (!learning) return [];
    const isCurrent = segment.owner !== undefined && segment.content === escapeEntryText(learning.content);
    return isCurrent ? segment : { ...segment, text: formatEntry(learning, segment.owner ?? tag) };
  });
  const teamContents = segments.flatMap((segment) => (isOwn(segment) ? [] : (segment.content ?? [])));
  const newEntries = [...pending.values()]
    .filter(({ content }) => !teamContents.some((teamContent) => matchesEntryText(teamContent, content)))
    .map((learning) => formatEntry(learning, tag));
  const lastOwnIndex = updatedSegments.findLastIndex(isOwn);
  const lastIndex = lastOwnIndex < 0 ? updatedSegments.findLastIndex(({ text }) => text.trim() !== '') : lastOwnIndex;
  return updatedSegments.map(({ text }) => text).toSpliced(lastIndex + 1, 0, ...newEntries);
}

function replaceBlock({ text, heading }: BlockFile, lines: readonly string[]): string {
  const newline = /\r?\n/.exec(text)?.[0] ?? '\n';
  const isEmpty = lines.every((line) => line.trim() === '');
  const body = isEmpty ? [] : [heading + lines.join('\n')];
  const block = [BLOCK_START, ...body, BLOCK_END].join('\n').replaceAll('\n', newline);
  if (BLOCK_PATTERN.test(text)) return text.replace(BLOCK_PATTERN, () => block);
  if (isEmpty) return text;
  const separator = text === '' ? '' : newline.repeat(text.endsWith('\n') ? 1 : 2);
  return text + separator + block + newline;
}

/** Returns the missing target of a dangling symlink, so that writing keeps the link. Other paths are unchanged. */
function resolveDanglingLink(path: string): string {
  const isDangling = !existsSync(path) && lstatSync(path, { throwIfNoEntry: false });
  return isDangling ? resolveDanglingLink(resolve(dirname(path), readlinkSync(path))) : path;
}
