import { existsSync } from 'node:fs';
import { AGENTS } from '../agents/registry.ts';
import type { Context } from '../domain/context.ts';
import { readInstallation } from '../install/installation.ts';
import { findInstallationProblems } from '../install/problems.ts';
import { getModelStatus } from '../model/status.ts';

/** One of the things that `dream setup` configures. */
export interface SetupItem {
  name: 'hooks' | 'schedule' | 'integration' | 'model' | 'learn_between_nights';
  is_done: boolean;
  /** False if Dreaming learns and delivers without it. */
  is_required: boolean;
  description: string;
}

export function listSetupItems(context: Context): SetupItem[] {
  const { config, home } = context;
  const problems = findInstallationProblems(context);
  const scheduleProblem = problems.find(({ code }) => code === 'not_scheduled' || code === 'schedule_stale');
  const hookProblem = problems.find((problem) => problem !== scheduleProblem);
  const isActive = config.optimistic_integration.enabled === 'active';
  const model = getModelStatus(context);
  return [
    {
      name: 'hooks',
      is_done: !hookProblem,
      is_required: true,
      description: hookProblem ? `${hookProblem.message} ${hookProblem.fix}` : describeHookedAgents(context),
    },
    {
      name: 'schedule',
      is_done: !scheduleProblem,
      is_required: true,
      description: scheduleProblem?.message ?? `It runs each night at ${readInstallation(home).schedule?.time}.`,
    },
    {
      name: 'integration',
      is_done: isActive,
      is_required: false,
      description: isActive ? 'It learns by itself.' : 'Each proposal waits for your decision.',
    },
    {
      name: 'model',
      is_done: model.backend !== 'none',
      is_required: false,
      description:
        model.backend === 'none'
          ? 'Nothing is sent. It learns from failed calls and explicit rules only.'
          : model.description,
    },
    {
      name: 'learn_between_nights',
      is_done: config.learn_between_nights,
      is_required: false,
      description: `A rule that you state is read ${config.learn_between_nights && !hookProblem ? 'within the session' : 'the next night'}.`,
    },
  ];
}

function describeHookedAgents(context: Context): string {
  const hookedIds = new Set(readInstallation(context.home).hooks.map(({ agent }) => agent));
  const hookedAgents = AGENTS.filter(({ id }) => hookedIds.has(id));
  const otherAgents = AGENTS.filter(
    (agent) => !hookedIds.has(agent.id) && existsSync(agent.getConfigDirectory(context)),
  );
  const formatNames = (agents: typeof AGENTS): string => agents.map(({ displayName }) => displayName).join(', ');
  const exception = otherAgents.length > 0 ? ` No hooks are installed for ${formatNames(otherAgents)}.` : '';
  return `Learnings reach ${formatNames(hookedAgents)}.${exception}`;
}
