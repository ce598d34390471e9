import type { NoteComparison } from '../agents/compare-notes.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatCount } from '../text/display.ts';
import { escapeMarkdown } from '../text/markdown.ts';
import { sanitizeText } from '../text/redact.ts';

const MAX_EXCERPT_CHARS = 300;

export function renderReconciliation(
  day: string,
  comparisonsByProject: ReadonlyMap<string, NoteComparison[]>,
  unresolvedCount: number,
): string {
  return `${[
    `# Reconciliation, ${day}`,
    "Claude Code's own notes (auto-memory) compared with the store, by shared wording. Neither is changed.",
    ...(comparisonsByProject.size === 0 ? ['No notes were found.'] : []),
    ...(unresolvedCount > 0
      ? [
          `Left out: ${formatCount(unresolvedCount, 'directory', 'directories')} of notes with no transcript that identifies the project.`,
        ]
      : []),
    ...[...comparisonsByProject].flatMap(([project, comparisons]) => renderProjectSection(project, comparisons)),
  ].join('\n\n')}\n`;
}

function renderProjectSection(project: string, comparisons: readonly NoteComparison[]): string[] {
  const filterByStatus = (status: NoteComparison['status']): NoteComparison[] =>
    comparisons.filter((comparison) => comparison.status === status);
  const renderList = (title: string, items: NoteComparison[]): string[] =>
    items.length > 0 ? [title, items.map(renderComparison).join('\n')] : [];
  return [
    `## ${escapeMarkdown(project)}`,
    `${formatCount(comparisons.length, 'note')}; the store agrees with ${filterByStatus('confirmed').length}.`,
    ...renderList('The store disputes these. Correct the note, or the learning:', filterByStatus('disputed')),
    ...renderList('The store lacks these. `dream import notes <dir>` imports them:', filterByStatus('new')),
  ];
}

function renderComparison({ note, learning }: NoteComparison): string {
  const learningItem = learning
    ? `\n  - the store (\`${learning.id}\`, ${learning.status}): ${formatExcerpt(learning.content)}`
    : '';
  return `- ${formatExcerpt(note.description ?? note.body)} (${formatExcerpt(note.path)})${learningItem}`;
}

function formatExcerpt(text: string): string {
  return escapeMarkdown(truncateEnd(sanitizeText(text), MAX_EXCERPT_CHARS));
}
