import type { EnvironmentVariables } from '../../lib/base/environment.ts';
import type { Learning } from '../../lib/domain/learning.ts';
import { getSpendSummary } from '../../lib/model/spend.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { prepareTrial, runTrialPipeline, selectApiVariables, type LessonTrial } from './trial.ts';

/** A lesson counts as learned if a learning cites one of its `uuids`. Both texts are returned for manual review. */
export async function scoreLearnedLessons(trial: LessonTrial, env: EnvironmentVariables): Promise<object> {
  const context = prepareTrial(trial);
  // The billed results are reported even if some model calls failed.
  await runTrialPipeline(trial, selectApiVariables(env), false);
  const learnings = openStore(context)
    .listHeads()
    .filter(({ status, source }) => status === 'active' && source !== 'observed');
  const citesAnyRecord = (learning: Learning, uuids: string[]): boolean =>
    learning.evidence.some(({ record }) => uuids.includes(record));
  const lessons = trial.lessons.map(({ id, lesson, clear, uuids }) => ({
    id,
    clear,
    lesson,
    learned_as: learnings.filter((learning) => citesAnyRecord(learning, uuids)).map(({ content }) => content),
  }));
  const labeledUuids = trial.lessons.flatMap(({ uuids }) => uuids);
  return {
    labelled_lessons: lessons.length,
    learned: lessons.filter(({ learned_as }) => learned_as.length > 0).length,
    evidence_left_unread: readQueue(context.home).length,
    problems: readRuns(context.home).runs.flatMap(({ steps }) => steps.flatMap(({ problems }) => problems)),
    spent_usd: getSpendSummary(context).last_30d,
    lessons,
    unlabelled_learnings: learnings
      .filter((learning) => !citesAnyRecord(learning, labeledUuids))
      .map(({ content }) => content),
  };
}
