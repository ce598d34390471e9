import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import fastGlob from 'fast-glob';
import { deduplicateBy } from '../base/collections.ts';
import { DreamError } from '../base/errors.ts';
import { parseJson } from '../base/json.ts';
import { getPackagePath } from '../base/package-root.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames, readText } from '../base/read.ts';
import { type EvalTask, taskSchema } from '../domain/eval-task.ts';
import { validateMatcher } from '../triggers/matcher.ts';

/** Loads the bundled tasks, then the user's tasks. Without `isFullSuite`, only those with `smoke` set. */
export function loadSuiteTasks(home: HomePaths, isFullSuite: boolean): EvalTask[] {
  const paths = [getPackagePath('eval/tasks'), join(home.evals, 'tasks')].flatMap(listTaskFiles);
  return readTasks(paths).filter(({ smoke }) => isFullSuite || smoke);
}

/** Each of `selectors` is the id of a task in the full suite, or a task file, directory or glob. */
export function loadSelectedTasks(home: HomePaths, selectors: readonly string[]): EvalTask[] {
  const suiteTasks = loadSuiteTasks(home, true);
  const tasks = selectors.flatMap((selector) => {
    const suiteTask = suiteTasks.find(({ id }) => id === selector);
    const matches = suiteTask ? [suiteTask] : readTasks(resolveTaskPaths(selector));
    if (matches.length > 0) return matches;
    const ids = suiteTasks.map(({ id }) => id).join(', ');
    throw new DreamError(
      'not_found',
      `Expected --tasks to match a task id or a task file, got "${selector}".`,
      `The tasks are ${ids}.`,
    );
  });
  return deduplicateBy(tasks, ({ id }) => id);
}

function resolveTaskPaths(selector: string): string[] {
  const stats = statSync(selector, { throwIfNoEntry: false });
  if (!stats) return fastGlob.sync(selector).sort();
  return stats.isDirectory() ? listTaskFiles(selector) : [selector];
}

function listTaskFiles(directory: string): string[] {
  const names = listFileNames(directory).filter((name) => /^[^.].*\.json$/i.test(name));
  return names.map((name) => join(directory, name));
}

function readTasks(paths: readonly string[]): EvalTask[] {
  const entries = paths.map((path) => ({ path, task: readTask(path) }));
  for (const [id, [first, second]] of Map.groupBy(entries, ({ task }) => task.id)) {
    if (first && second)
      throw createTaskError(second.path, `id: must be unique, but "${id}" is also used by ${first.path}`);
  }
  return entries.map(({ task }) => task);
}

function readTask(path: string): EvalTask {
  const parsed = parseJson(readText(path) ?? '', taskSchema);
  if (!parsed.ok) throw createTaskError(path, parsed.problem);
  const task = parsed.value;
  for (const [index, { trigger }] of task.seed_learnings.entries()) {
    const problem = trigger && validateMatcher(trigger);
    if (problem) throw createTaskError(path, `seed_learnings.${index}.trigger: ${problem}`);
  }
  if (task.kind !== 'dreamed') return task;
  const resolveTranscriptPath = (file: string): string => {
    const transcriptPath = resolve(dirname(path), file);
    if (!existsSync(transcriptPath))
      throw createTaskError(path, `expected a transcript at ${transcriptPath}, but the file does not exist`);
    return transcriptPath;
  };
  return {
    ...task,
    transcript_corpus: task.transcript_corpus.map(resolveTranscriptPath),
    noise_corpus: task.noise_corpus.map(resolveTranscriptPath),
  };
}

function createTaskError(path: string, problem: string): DreamError {
  return new DreamError('bad_eval_task', `${path}: ${problem}`, 'Correct the task file. docs/eval.md has the format.');
}
