// The JSONL rows that this process skipped. The step runner and the CLI report them.
const lineNumbersByPath = new Map<string, number[]>();

/** Replaces the record for `path`, so that a file that is read twice counts once. */
export function recordCorruptRows(path: string, lineNumbers: number[]): void {
  if (lineNumbers.length > 0) lineNumbersByPath.set(path, lineNumbers);
}

export function hasCorruptRows(path: string): boolean {
  return lineNumbersByPath.has(path);
}

/** Returns the total and one message per file, and clears the record. */
export function takeCorruptRows(): { rowCount: number; messages: string[] } {
  const entries = [...lineNumbersByPath];
  lineNumbersByPath.clear();
  return {
    rowCount: entries.reduce((total, [, lineNumbers]) => total + lineNumbers.length, 0),
    messages: entries.map(
      ([path, lineNumbers]) =>
        `Corrupt rows skipped in ${path}: ${lineNumbers.length}, the first on line ${lineNumbers[0]}.`,
    ),
  };
}
