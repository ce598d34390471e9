import { existsSync, rmSync } from 'node:fs';
import type { AgentEnvironment } from '../agents/agent.ts';
import { AGENTS, DEFAULT_AGENT, getAgent } from '../agents/registry.ts';
import type { Environment } from '../base/environment.ts';
import { getLauncherPath } from '../base/launchers.ts';
import type { Context } from '../domain/context.ts';
import { isCheckEnforced } from '../domain/enforcement.ts';
import { openStore } from '../learnings/store.ts';
import { readInstallation, updateInstallation } from './installation.ts';

type GuardContext = Pick<Context, 'home' | 'now' | 'config'>;
type RequiredHooks = Record<'hasGuard' | 'hasEditHook' | 'hasTurnEnd', boolean>;

/** The settings after whose change `syncHooks` must run. */
export const HOOK_SETTINGS = ['guard', 'enforcement', 'learn_between_nights'];

/** Returns the ids of the agents whose config directory exists, or the default agent's id if there is none. */
export function detectAgents(environment: AgentEnvironment): string[] {
  const detectedAgents = AGENTS.filter((agent) => existsSync(agent.getConfigDirectory(environment)));
  return detectedAgents.length > 0 ? detectedAgents.map(({ id }) => id) : [DEFAULT_AGENT.id];
}

/** Idempotent. Returns the file that contains the hooks. */
export function installHooks(context: Context, agentId: string): string {
  const { installer } = getAgent(agentId);
  const file = installer.getHooksPath(context);
  const { hooks } = readInstallation(context.home);
  if (!hooks.some((entry) => entry.file === file)) {
    updateInstallation(context.home, { hooks: [...hooks, { agent: agentId, file, created: !existsSync(file) }] });
  }
  const { hasGuard, hasEditHook } = findRequiredHooks(context);
  installer.hooks.write(context.home, file, hasGuard, hasEditHook);
  return file;
}

/** Returns the files that contained hooks. */
export function removeHooks(environment: Environment): string[] {
  const { home } = environment;
  const recordedHooks = readInstallation(home).hooks;
  // The default paths are checked too, since the home and its `installation.json` may have been deleted.
  const defaultHooks = detectAgents(environment).map((agent) => ({
    agent,
    file: getAgent(agent).installer.getHooksPath(environment),
    created: false,
  }));
  const changedFiles: string[] = [];
  for (const { agent, file, created } of [...recordedHooks, ...defaultHooks]) {
    if (getAgent(agent).installer.hooks.remove(home, file, created)) changedFiles.push(file);
  }
  if (recordedHooks.length > 0) updateInstallation(home, { hooks: [] });
  rmSync(getLauncherPath(home, 'dream-hook'), { force: true });
  return changedFiles;
}

/**
 * Adds the tool hooks that guards and checks need, and removes those that none needs. Adds the hooks at a turn's end if
 * they are needed. Edits only files that still contain Dreaming's hooks, and returns those that changed.
 */
export function syncHooks(context: GuardContext): string[] {
  return listOutdatedHooks(context).map(({ agent, file, required }) => {
    getAgent(agent).installer.hooks.write(context.home, file, required.hasGuard, required.hasEditHook);
    return file;
  });
}

/** The installed hook files whose events differ from the `required` ones. */
export function listOutdatedHooks(context: GuardContext): { agent: string; file: string; required: RequiredHooks }[] {
  const { home } = context;
  const { hooks } = readInstallation(home);
  if (hooks.length === 0) return [];
  const required = findRequiredHooks(context);
  const outdatedHooks = hooks.filter(({ agent, file }) => {
    const status = getAgent(agent).installer.hooks.readStatus(home, file);
    const { hasGuard, hasTurnEnd, hasEditHook = required.hasEditHook } = status;
    if (hasGuard === null) return false;
    return (
      hasGuard !== required.hasGuard || hasEditHook !== required.hasEditHook || (required.hasTurnEnd && !hasTurnEnd)
    );
  });
  return outdatedHooks.map(({ agent, file }) => ({ agent, file, required }));
}

/** A learning that is pending activation counts, since no process runs when its activation delay ends. */
function findRequiredHooks(context: GuardContext): RequiredHooks {
  const { config } = context;
  const store = openStore(context);
  const learnings = [...store.listVisible(), ...store.listHeads()].filter(({ status }) => status === 'active');
  const kinds = new Set(
    learnings.filter((learning) => isCheckEnforced(learning, config)).map(({ check }) => check?.kind),
  );
  return {
    hasGuard:
      config.guard || learnings.some(({ guard }) => guard) || kinds.has('forbid') || kinds.has('require_before'),
    hasEditHook: kinds.has('require_before') || kinds.has('require_after'),
    hasTurnEnd: config.learn_between_nights || kinds.has('require_after'),
  };
}
