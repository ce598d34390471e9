import { join } from 'node:path';
import { writeJson } from '../base/json.ts';
import { type HomePaths, resolveHomePaths } from '../base/paths.ts';
import { resolveProject } from '../projects/identity.ts';
import { isLive } from '../domain/confidence.ts';
import { recallSettings } from '../domain/config/recall.ts';
import type { Context } from '../domain/context.ts';
import type { Learning } from '../domain/learning.ts';
import { runTransaction } from '../learnings/transact.ts';
import type { TrialJob } from './agent.ts';

/** Creates the home for one trial's hooks: the recall settings of `config`, and `learnings` without their evidence. */
export function createArmHome(
  { config, now }: Pick<Context, 'config' | 'now'>,
  { scratchDirectory, workDirectory, learnings }: TrialJob,
): HomePaths {
  const home = resolveHomePaths(join(scratchDirectory, 'dreaming'));
  writeJson(home.config, Object.fromEntries(Object.entries(config).filter(([key]) => key in recallSettings)));
  const project = resolveProject(workDirectory, {});
  const changes = learnings.map((learning) => ({
    id: learning.id,
    before: null,
    after: { ...learning, project, evidence: [] },
  }));
  runTransaction({ home, now }, ({ record }) => record({ actor: 'person', op: 'import', project, changes }));
  return home;
}

/** Whether the SessionStart hook must deliver at least one of `learnings`. */
export function expectsDelivery(
  { config, now }: Pick<Context, 'config' | 'now'>,
  learnings: readonly Learning[],
): boolean {
  return learnings.some((learning) => isLive(learning, config, now()) && learning.trigger?.kind !== 'phrase_set');
}
