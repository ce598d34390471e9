import { createHashId } from '../base/hash.ts';
import { isLive } from '../domain/confidence.ts';
import type { Context } from '../domain/context.ts';
import { isInScope } from '../projects/scope.ts';
import type { EvalTask } from '../domain/eval-task.ts';
import type { Learning } from '../domain/learning.ts';
import { appliesToProject, GLOBAL_PROJECT } from '../domain/scope.ts';
import { createLearning } from '../proposals/applier.ts';
import type { Store } from '../learnings/store.ts';
import { sanitizeText } from '../text/redact.ts';

export function createSeededLearnings({ id, seed_learnings }: EvalTask, now: Date): Learning[] {
  return seed_learnings.map(({ content, type, confidence, tags, trigger }, index) => {
    const status = seed_learnings[index + 1]?.supersedes_previous ? 'superseded' : 'active';
    const fields = {
      id: createHashId('seed', id, index),
      content: sanitizeText(content),
      type,
      confidence,
      tags,
      trigger,
      status,
    } as const;
    return createLearning({ ...fields, project: GLOBAL_PROJECT, source: 'inferred' }, now);
  });
}

/**
 * The user's learnings that `live_store` selects. Includes those pending activation, so that a harmful one is detected
 * before a real session receives it.
 */
export function selectLiveLearnings(
  context: Context,
  store: Store,
  { live_store }: EvalTask,
  lastPassedSeq: number,
): Learning[] {
  if (!live_store) return [];
  const isSelected = ({ id, project }: Learning): boolean => {
    if (project !== GLOBAL_PROJECT && !isInScope({ ...context, slugs: null }, project)) return false;
    if (live_store !== 'recent') return appliesToProject(project, live_store.project);
    const origin = store.listVersions(id)[0]?.transaction;
    return origin?.actor === 'auto' && origin.seq > lastPassedSeq;
  };
  return store
    .listHeads()
    .filter((learning) => isSelected(learning) && isLive(learning, context.config, context.now()));
}
