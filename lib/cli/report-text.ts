import { unescapeMarkdown } from '../text/markdown.ts';

/** Returns `markdown` unchanged for a pipe or a file, and without escapes for a TTY. */
export function formatReport(markdown: string): string {
  return (process.stdout.isTTY ? unescapeMarkdown(markdown) : markdown).trimEnd();
}
