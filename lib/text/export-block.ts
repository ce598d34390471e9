import { wrapInFence } from './code-fence.ts';
import { formatSingleLine, escapeControlCharacters } from './display.ts';

export const BLOCK_START = '<!-- dreaming:start -->';
export const BLOCK_END = '<!-- dreaming:end -->';

// An agent's size limit may cut the block before its end marker.
const BLOCK = new RegExp(`${BLOCK_START}[\\s\\S]*?(?:${BLOCK_END}|$)`, 'g');
// An `@path` import (but not `pnpm@10`), a tag, a comment, an entity, an image, or the start of a heading, quote or fence.
const ACTIVE_MARKDOWN = /(?<!(?:^|\s)`?[a-z\d][a-z\d.-]{0,60})@|<[a-z/!?]|&(?:#|commat;)|!\[|^(?:[#>]|```|~~~)/i;
const FENCED_ENTRY_LABEL = 'Note:';
// A formatter may break a line at any space, and change the bullet.
const ENTRY_MARKERS = String.raw`(?<!\s)(?:\s+<!--\s+by:(?<owner>\w+)\s+-->)?\s+<!--\s+dreaming:(?<id>\w+)\s+-->[ \t]*`;
const FENCED_ENTRY = String.raw`[-*+] +${FENCED_ENTRY_LABEL}${ENTRY_MARKERS}\n\s*(?<fence>\x60{3,})text[ \t]*\n(?<code>[^]*?)\n\k<fence>[ \t]*`;
// A list item continues until a blank line or the next item.
const PROSE_ENTRY = String.raw`(?:[-*+] +(?<prose>(?:[^\n]|\n(?![-*+] |[ \t]*\n))*?)|(?<prose>[^\n]*?))${ENTRY_MARKERS}`;
const SEGMENT = new RegExp(String.raw`(?:${FENCED_ENTRY}|${PROSE_ENTRY}|[^\n]*)\n`, 'g');
const CONFLICT_MARKER = /^(?:<{7}|>{7})(?: |$)/;

/** A learning in the block, or a line of other text, which has no `id`. */
export interface BlockSegment {
  text: string;
  id?: string | undefined;
  /** The tag of the store that exported it. Entries written by version 0.1 have none. */
  owner?: string | undefined;
  /** The entry without its bullet, markers, fence and a formatter's line breaks. */
  content?: string | undefined;
}

/** An entry without its markers and fence. */
export interface ExportedEntry {
  id: string;
  owner?: string | undefined;
  text: string;
}

/** Removes the block that `dream export` wrote from the `text` of an instruction file. */
export function stripExportBlock(text: string): string {
  return text.replace(BLOCK, '');
}

/**
 * A learning's entry in the block. Agents read the raw file, so escaping would corrupt commands: text that has line
 * breaks or active Markdown goes verbatim into a code fence, which is not indented, so that here-documents still work.
 */
export function formatEntry({ id, content }: { id: string; content: string }, owner: string): string {
  const markers = `<!-- by:${owner} --> ${formatExportMarker(id)}`;
  if (formatSingleLine(content) === content && !ACTIVE_MARKDOWN.test(content)) return `- ${content} ${markers}`;
  return `- ${FENCED_ENTRY_LABEL} ${markers}\n${wrapInFence(escapeEntryText(content))}`;
}

/** Returns `content` as an entry contains it. */
export function escapeEntryText(content: string): string {
  return escapeControlCharacters(content.replace(/\r\n?/g, '\n')).replace(/<(?=!--\s*dreaming\s*:)/gi, '&lt;');
}

/** Splits the lines between the markers. Each line of `body` must end in LF. */
export function parseSegments(body: string): BlockSegment[] {
  return Array.from(body.matchAll(SEGMENT), ({ 0: text, groups }) => ({
    text: text.slice(0, -1),
    id: groups?.id,
    owner: groups?.owner,
    // The label alone is an entry whose fence was cut off.
    content: groups?.prose === FENCED_ENTRY_LABEL ? undefined : (groups?.code ?? groups?.prose?.replace(/\s+/g, ' ')),
  }));
}

export function formatExportMarker(id: string): string {
  return `<!-- dreaming:${toMarkId(id)} -->`;
}

export function toMarkId(id: string): string {
  return id.replace(/\W/g, '_');
}

/** Returns the complete entries in the export blocks of `fileText`. */
export function parseExportedEntries(fileText: string): ExportedEntry[] {
  return parseBlocks(fileText).flatMap(({ id, owner, content }) =>
    id && content ? [{ id, owner, text: content }] : [],
  );
}

/** Whether git left conflict markers between the entries of an export block in `fileText`. */
export function hasConflictMarkers(fileText: string): boolean {
  return parseBlocks(fileText).some(({ text }) => CONFLICT_MARKER.test(text));
}

/** Whether `entryText` is `content`, apart from the emphasis marks and escapes that a formatter rewrites. */
export function matchesEntryText(entryText: string, content: string): boolean {
  const normalize = (text: string): string =>
    text
      .replace(/\\(?=[!-/:-@[-`{-~])/g, '')
      .replaceAll('*', '_')
      .trim();
  return normalize(entryText) === normalize(escapeEntryText(content));
}

function parseBlocks(fileText: string): BlockSegment[] {
  const blocks = fileText.match(BLOCK);
  return blocks ? parseSegments(`${blocks.join('\n').replace(/\r\n?/g, '\n')}\n`) : [];
}
