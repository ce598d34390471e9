import { toMarkdown } from 'mdast-util-to-markdown';
import { formatSingleLine } from './display.ts';

// GitHub's tables, strikethrough, math and bare links, on top of what CommonMark gives a meaning.
const UNSAFE = [
  ...['|', '~', '<'].map((character) => ({ character, inConstruct: 'phrasing' as const })),
  { character: '$', after: '\\D', inConstruct: 'phrasing' as const },
  { character: ':', after: '\\/\\/', inConstruct: 'phrasing' as const },
  { character: '.', before: '[Ww]{3}', inConstruct: 'phrasing' as const },
];
// A span that is harmless even to a reader that does not see it as code.
const PLAIN_CODE = /(?<![`\\])`([^`[\]<|\\]+)`(?!`)/;

type InlineNode = { type: 'text' | 'inlineCode'; value: string };

/** Escapes untrusted `text` as one line of Markdown that renders as exactly that text. */
export function escapeMarkdown(text: string): string {
  return renderParagraph([{ type: 'text', value: formatSingleLine(text) }]);
}

/** Like `escapeMarkdown`, but preserves code spans, such as the commands in a learning. */
export function escapeMarkdownProse(text: string): string {
  const parts = formatSingleLine(text).split(PLAIN_CODE);
  return renderParagraph(
    parts.flatMap((value, index): InlineNode[] => (value ? [{ type: index % 2 ? 'inlineCode' : 'text', value }] : [])),
  );
}

/** The cells of `header` and `rows` must already be escaped. */
export function renderMarkdownTable(
  header: readonly string[],
  rows: readonly (readonly (string | number)[])[],
): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** Removes backslash escapes for terminal output, where Markdown is not rendered. */
export function unescapeMarkdown(markdown: string): string {
  return markdown.replace(/\\([!-/:-@[-`{-~])/g, '$1');
}

function renderParagraph(children: InlineNode[]): string {
  return toMarkdown({ type: 'paragraph', children }, { unsafe: UNSAFE }).trimEnd();
}
