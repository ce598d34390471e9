import { memoizeResult } from '../base/memoize.ts';
import type { Learning } from '../domain/learning.ts';
import { wrapInFence } from '../text/code-fence.ts';
import { escapeControlCharacters, formatSingleLine } from '../text/display.ts';
import { truncateEnd } from '../text/truncate.ts';

/** Claude Code keeps 10,000 characters of a hook's output, and Codex 2,500 tokens of 4 bytes. */
export const MAX_OUTPUT_BYTES = 9500;

const CAUTION =
  'They are notes from past sessions, each with its id, and can be out of date. What the user asks now comes first.';
// Matches anything that resembles a tag of this frame or the client's, and the closing tags that clients and models use
// for messages and tool results. Other tags, such as `</div>`, can be part of a command.
const getFrameTagPattern = memoizeResult(
  () =>
    /<(?=[\s\p{Cf}/]{0,40}(?:dreaming[\W_]{0,9}notes|system-reminder)|\/(?:(?:system|developer|user|human|assistant|instructions?)|(?:dreaming|system|user|function|tool|hook|task|environment|permissions|antml)[:_-][\w:-]{0,40})\s*>)/giu,
);
const LINE_BREAK = /\r\n?|[\u2028\u2029]/g;

/** Escapes untrusted `text` as one line that cannot close a frame or open another. */
export function escapeFrameText(text: string): string {
  return escapeFrameTags(formatSingleLine(text));
}

function escapeFrameTags(text: string): string {
  return text.includes('<') ? text.replace(getFrameTagPattern(), '&lt;') : text;
}

export function formatQuote(text: string, maxChars: number): string {
  return `"${truncateEnd(escapeFrameText(text), maxChars)}"`;
}

/** Preserves the whitespace of `content`. Content of several lines goes into a fence, so that it cannot forge an entry. */
export function formatLearningLine({
  id,
  type,
  source,
  content,
}: Pick<Learning, 'id' | 'type' | 'source' | 'content'>): string {
  const label = `- [${escapeFrameText(id)}] (${source === 'user-stated' ? 'from the user' : type})`;
  const text = escapeFrameTags(escapeControlCharacters(content.replace(LINE_BREAK, '\n').trim()));
  return text.includes('\n') ? `${label}\n${wrapInFence(text)}` : `${label} ${text}`;
}

/** Returns the escaped content of a `line` from `formatLearningLine`. */
export function parseLineContent(line: string): string {
  return line.includes('\n') ? line.split('\n').slice(2, -1).join('\n') : line.slice(line.indexOf(') ') + 2);
}

/** The miner drops the content of this element, so that delivered learnings are not learned again. */
export function wrapInFrame(lines: readonly string[]): string {
  return ['<dreaming-notes>', ...lines, '</dreaming-notes>'].join('\n');
}

export function isFramed(text: string): boolean {
  return text.trimStart().startsWith('<dreaming-notes>');
}

export function frameLearnings(introduction: string, learnings: readonly { line: string }[]): string {
  return wrapInFrame([`${introduction} ${CAUTION}`, ...learnings.map((learning) => learning.line)]);
}

/** Returns the first `maxCount` learnings that fit in `maxBytes`. Skips any that exceeds the remaining bytes. */
export function selectWithinBudget<T extends { line: string }>(
  learnings: readonly T[],
  maxCount: number,
  maxBytes: number,
): T[] {
  const selected: T[] = [];
  let remainingBytes = maxBytes;
  for (const learning of learnings) {
    if (selected.length >= maxCount) break;
    const byteCount = countOutputBytes(learning.line);
    if (byteCount > remainingBytes) continue;
    remainingBytes -= byteCount;
    selected.push(learning);
  }
  return selected;
}

/** Returns the size of `value` in a hook's JSON output. */
export function countOutputBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
