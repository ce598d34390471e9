/** Wraps `text` in an unindented code fence that no line of it can close, so that here-documents still work. */
export function wrapInFence(text: string): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return `${fence}text\n${text}\n${fence}`;
}
