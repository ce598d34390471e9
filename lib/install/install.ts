import { rmSync } from 'node:fs';
import { AGENTS, getAgent } from '../agents/registry.ts';
import type { Environment } from '../base/environment.ts';
import type { Context } from '../domain/context.ts';
import type { AgentEnvironment, SlashCommandPaths } from '../agents/agent.ts';
import { saveCredentials } from '../model/credentials.ts';
import { saveVariables } from '../model/env-file.ts';
import { editConfig } from '../config/edit.ts';
import { readInstallation, updateInstallation } from './installation.ts';
import { getLauncherPath, writeLauncher } from '../base/launchers.ts';
import type { SetupChoices } from './choices.ts';
import { installHooks, removeHooks } from './hooks.ts';

export interface InstallResult {
  hooks: { agent: string; file: string }[];
  commands: SlashCommandPaths;
}

/** Throws if the hooks file of one of `agentIds` is invalid. Setup calls it before any prompt or write. */
export function validateHookFiles(environment: AgentEnvironment, agentIds: readonly string[]): void {
  for (const { installer } of agentIds.map(getAgent)) installer.hooks.validateFile(installer.getHooksPath(environment));
}

/** Installs everything except the MCP server and the schedule. Idempotent. */
export function installIntegrations(
  context: Context,
  { settings, credentials, variables, mode, learnsBetweenNights, enforcement, agents }: SetupChoices,
): InstallResult {
  const { home } = context;
  const { set_up_at } = readInstallation(home);
  if (credentials !== null) saveCredentials(home, credentials);
  if (variables) saveVariables(home, variables);
  editConfig(home, {
    'optimistic_integration.enabled': mode,
    learn_between_nights: learnsBetweenNights,
    enforcement,
    ...settings,
  });
  updateInstallation(home, { set_up_at: set_up_at ?? context.now().toISOString() });
  writeLauncher(home, 'dream');
  const updatedContext = { ...context, config: { ...context.config, enforcement } };
  const hooks = agents.map((agent) => ({ agent, file: installHooks(updatedContext, agent) }));
  const installers = agents.map((agent) => getAgent(agent).installer);
  const commands = installers.flatMap((installer) => installer.installSlashCommands?.(context) ?? []);
  return {
    hooks,
    commands: { installed: commands.flatMap(({ installed }) => installed), kept: commands.flatMap(({ kept }) => kept) },
  };
}

/** Reverts `installIntegrations` outside the home, and returns the changed files. Deletes no user data. */
export function uninstallIntegrations(environment: Environment): { hooks: string[]; commands: string[] } {
  const { home } = environment;
  const changedFiles = {
    hooks: removeHooks(environment),
    commands: AGENTS.flatMap(({ installer }) => installer.removeSlashCommands?.(environment) ?? []),
  };
  if (readInstallation(home).set_up_at) updateInstallation(home, { set_up_at: null });
  rmSync(getLauncherPath(home, 'dream'), { force: true });
  return changedFiles;
}
