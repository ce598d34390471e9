import { type LoadedRule, readLoadedRules } from '../agents/loaded-rules.ts';
import type { Environment } from '../base/environment.ts';
import { readProjectAgents } from '../evidence/activity.ts';
import { readProjectDirectories } from '../projects/registry.ts';

/** Returns the rules that the sessions of `project` load without Dreaming, whichever of its agents runs them. */
export function readProjectRules(environment: Environment, project: string): LoadedRule[] {
  const { home } = environment;
  return readLoadedRules(environment, readProjectDirectories(home, project), readProjectAgents(home, project));
}
