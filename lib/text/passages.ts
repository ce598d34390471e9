/** A paragraph, list item, table row or code block of a Markdown file. */
export interface Passage {
  /** Its consecutive source lines. */
  lines: string[];
  /** The nearest heading above it, or ''. */
  heading: string;
  /** The passages that it continues, outermost first: a line that ends in a colon, a parent item, a table's header. */
  parents: Passage[];
}

const HEADING = /^ {0,3}#{1,6}[ \t]+(.*)/;
const UNDERLINE = /^ {0,3}(?:={3,}|-{3,}|\*{3,}|_{3,})[ \t]*$/;
const FENCE = /^[ \t]*(`{3,}(?=[^`]*$)|~{3,})/;
const LIST_MARKER = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]/;
const TABLE_ROW = /^[ \t]*\|/;
const TABLE_DELIMITER = /^[ \t]*\|[ \t|:-]*$/;

/** Splits `markdown` into passages. A code block belongs to the passage before it if that ends in a colon. */
export function splitPassages(markdown: string): Passage[] {
  const passages: Passage[] = [];
  const lines = markdown.split(/\r\n?|\n/);
  let heading = '';
  let ancestors: { passage: Passage; indent: number }[] = [];
  let openPassage: Passage | undefined;
  let lastLineIndex = -1;

  // A paragraph is the parent of the list after it, so its `indent` is less than that of its items.
  const startPassage = (indent: number): Passage => {
    ancestors = ancestors.filter((ancestor) => ancestor.indent < indent);
    const parents = ancestors.map(({ passage }) => passage).filter((parent) => isItem(parent) || endsInColon(parent));
    const passage = { lines: [], heading, parents };
    ancestors.push({ passage, indent });
    passages.push(passage);
    return passage;
  };

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? '';
    const indent = line.search(/\S/);
    const fence = FENCE.exec(line)?.[1];
    const isUnderline = UNDERLINE.test(line);
    const isUnderlinedHeading = isUnderline && openPassage?.lines.length === 1 && !isItem(openPassage);
    const headingText = isUnderlinedHeading ? passages.pop()?.lines[0] : HEADING.exec(line)?.[1];
    if (headingText !== undefined) [heading, ancestors] = [headingText.trim(), []];
    if (indent < 0) ancestors = ancestors.filter(({ passage }) => !TABLE_ROW.test(passage.lines[0] ?? ''));
    if (headingText !== undefined || isUnderline || indent < 0) openPassage = undefined;
    else if (fence) {
      const previous = ancestors.at(-1)?.passage;
      const passage = previous && endsInColon(previous) ? previous : startPassage(indent - 0.5);
      const startIndex = passage === previous ? lastLineIndex + 1 : index;
      do index++;
      while (index < lines.length && !lines[index]?.trimStart().startsWith(fence));
      passage.lines = passage.lines.concat(lines.slice(startIndex, index + 1));
      openPassage = undefined;
    } else if (TABLE_DELIMITER.test(line)) {
      const header = ancestors.at(-1);
      if (header) header.indent -= 0.25;
      openPassage = undefined;
    } else {
      if (LIST_MARKER.test(line) || TABLE_ROW.test(line)) openPassage = startPassage(indent);
      openPassage ??= startPassage(indent - 0.5);
      openPassage.lines.push(line);
      lastLineIndex = index;
    }
  }
  return passages;
}

/** The `source` of a passage without its list marker. A code block becomes one code span per line. */
export function stripBlockSyntax(source: string): string {
  const lines = source.split('\n');
  const fenceIndex = lines.findIndex((line) => FENCE.test(line));
  const proseLines = fenceIndex < 0 ? lines : lines.slice(0, fenceIndex);
  const codeLines = lines.slice(proseLines.length).filter((line) => line.trim() !== '' && !FENCE.test(line));
  return [...proseLines, ...codeLines.map((line) => `\`${line.trim()}\``)].join('\n').replace(LIST_MARKER, '');
}

/** The index in `fileLines`, from `startIndex`, at which `passage` starts, or -1. */
export function findPassageIndex(fileLines: readonly string[], { lines }: Passage, startIndex = 0): number {
  // A line may have lost a leading comment before it was split.
  const isMatch = (index: number): boolean =>
    lines.every((line, offset) => fileLines[index + offset]?.trimEnd().endsWith(line.trim()));
  for (let index = startIndex; index < fileLines.length; index++) if (isMatch(index)) return index;
  return -1;
}

function isItem({ lines: [firstLine = ''] }: Passage): boolean {
  return LIST_MARKER.test(firstLine) || TABLE_ROW.test(firstLine);
}

function endsInColon({ lines }: Passage): boolean {
  return /[:：][*_]{0,3}$/.test(lines.at(-1)?.trimEnd() ?? '');
}
