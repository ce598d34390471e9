import type { Activity, CallActivity, PromptActivity } from '../domain/activity.ts';
import type { Context } from '../domain/context.ts';
import type { Delivery } from '../domain/delivery.ts';
import type { Learning } from '../domain/learning.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { readActivity } from '../evidence/activity.ts';
import { readDeliveries } from '../evidence/deliveries.ts';
import { openProjectRegistry } from '../projects/registry.ts';
import { type Rejection, listRejections } from '../proposals/rejections.ts';
import type { Store } from '../learnings/store.ts';
import { type ReferenceChecker, createReferenceChecker } from './references/check.ts';
import { isInConsolidationScope, type ConsolidationScope } from './scope.ts';

/** The input of detectors. It is read once, so writes during a run are visible only to the next run. */
export interface ConsolidationSnapshot {
  now: Date;
  store: Store;
  scope: ConsolidationScope;
  /** The window start. `calls`, `prompts` and `deliveries` are at or after it. */
  since: string;
  /** The active learnings in `scope`, oldest first, except those with a change pending activation. */
  learnings: Learning[];
  calls: CallActivity[];
  prompts: PromptActivity[];
  deliveries: Delivery[];
  rejections: Rejection[];
  checkReferences: ReferenceChecker;
}

export function createConsolidationSnapshot(
  context: Pick<Context, 'home' | 'env' | 'now'>,
  store: Store,
  scope: ConsolidationScope,
  since: string,
): ConsolidationSnapshot {
  const { home, env } = context;
  const learnings = store
    .listHeads()
    .filter((learning) => isInConsolidationScope(scope, learning) && isActiveAndEffective(store, learning));
  const projects = scope.projects?.includes(GLOBAL_PROJECT) ? null : scope.projects;
  const activity: Activity[] = [];
  for (const row of readActivity(home, { projects })) if (row.at >= since) activity.push(row);
  const registry = openProjectRegistry(home);
  return {
    store,
    scope,
    since,
    learnings,
    calls: activity.filter((row) => row.kind === 'call'),
    prompts: activity.filter((row) => row.kind === 'prompt'),
    deliveries: readDeliveries(home).filter((delivery) => delivery.at >= since),
    rejections: listRejections(store),
    now: context.now(),
    checkReferences: createReferenceChecker((project) => registry.listDirectories(project), env),
  };
}

/** Returns the time at which `learning` got its current content. */
export function getContentChangeTime(store: Store, learning: Learning): string {
  const versions = store.listVersions(learning.id);
  const editIndex = versions.findLastIndex((version) => version.learning.content !== learning.content) + 1;
  return (editIndex > 0 && versions[editIndex]?.transaction.at) || learning.created_at;
}

function isActiveAndEffective(store: Store, learning: Learning): boolean {
  const latestVersion = store.listVersions(learning.id).at(-1);
  return latestVersion?.learning.status === 'active' && !store.isPendingActivation(latestVersion.transaction);
}
