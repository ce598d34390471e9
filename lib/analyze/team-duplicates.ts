import type { TeamEntryReader } from '../agents/team-entries.ts';
import type { Proposal } from '../domain/proposal.ts';
import { repeatsText } from '../text/repeats.ts';
import { parseDescription } from './local/learning-content.ts';

/** Whether `proposal` only adds what a teammate's entry already says. */
export function isTeamDuplicate({ kind, project, lesson, replaces }: Proposal, readEntries: TeamEntryReader): boolean {
  if (kind !== 'add' || !lesson || replaces.length > 0) return false;
  return readEntries(project).some(
    ({ text }) => repeatsText(lesson.content, text) || isSameFailure(lesson.content, text),
  );
}

// Two people's fixes of one failure differ in their operands. A fix is new only if the entry gives none.
function isSameFailure(content: string, entryText: string): boolean {
  const description = parseDescription(content);
  const entry = description && parseDescription(entryText);
  if (!description || !entry || description.form !== entry.form || description.error !== entry.error) return false;
  return entry.worked !== null || description.worked === null;
}
