import { join } from 'node:path';
import { countBy } from '../../base/collections.ts';
import { writeFileAtomic } from '../../base/write.ts';
import type { StepContext } from '../../domain/context.ts';
import { isInScope } from '../../projects/scope.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import type { Outcome } from '../../domain/run.ts';
import { appliesToProject } from '../../domain/scope.ts';
import { compareNotes } from '../../agents/compare-notes.ts';
import { renderReconciliation } from '../../reports/reconcile.ts';
import { isMemoryIndex, listMemoryDirectories } from '../../agents/auto-memory.ts';
import { readNotes } from '../../agents/notes.ts';
import { openStore } from '../../learnings/store.ts';

export function executeStep(context: StepContext): Outcome {
  if (context.dryRun) return createSkippedOutcome('dry_run');
  const directoriesByProject = Map.groupBy(listMemoryDirectories(context), ({ project }) => project);
  const learnings = directoriesByProject.size > 0 ? openStore(context).listVisible() : [];
  const encodingErrors: string[] = [];
  const comparisonsByProject = new Map(
    [...directoriesByProject].flatMap(([project, directories]) => {
      if (project === null || !isInScope(context, project)) return [];
      const allNotes = directories.flatMap(({ path }) => readNotes(path));
      encodingErrors.push(...allNotes.flatMap((note) => note.encodingError ?? []));
      const notes = allNotes.filter((note) => !note.encodingError && !isMemoryIndex(note));
      const projectLearnings = learnings.filter((learning) => appliesToProject(learning.project, project));
      return notes.length > 0 ? [[project, compareNotes(notes, projectLearnings)] as const] : [];
    }),
  );
  const path = join(context.home.digests, `${context.day}.reconcile.md`);
  writeFileAtomic(
    path,
    renderReconciliation(context.day, comparisonsByProject, directoriesByProject.get(null)?.length ?? 0),
  );
  return createSuccessOutcome({
    counts: countBy([...comparisonsByProject.values()].flat(), ({ status }) => `${status}_notes`),
    notes: [path, ...encodingErrors],
  });
}
