// Agents rewrite the files that list their MCP servers as they run, so their own commands change those files
// wherever such a command exists.
import { stripVTControlCharacters, isDeepStrictEqual } from 'node:util';
import { execaSync } from 'execa';
import type { ClientOutput, McpInstaller } from '../agents/mcp-installer.ts';
import { getAgent } from '../agents/registry.ts';
import { type Environment, resolveUserPath } from '../base/environment.ts';
import { toErrorDetails } from '../base/errors.ts';
import { getLauncherPath, quoteShellArgument } from '../base/launchers.ts';
import { findExecutable } from '../model/client-executable.ts';
import { detectAgents } from './hooks.ts';
import { type Installation, readInstallation, updateInstallation } from './installation.ts';

const CLIENT_TIMEOUT_MS = 20_000;

type Profile = Installation['mcp'][number];

/** `foreign` is an entry of the same name that runs another command. */
type EntryState = 'registered' | 'foreign' | 'absent';

export type McpResult = { agent: string } & (
  | { state: EntryState | 'removed' }
  /** `command` is the shell command with which the user can complete the operation. */
  | { state: 'failed'; reason: string; command: string }
);

/** Registers the server with each of `agentIds` that has no entry of its name. Idempotent; never throws for a client. */
export function registerMcpServers(environment: Environment, agentIds: readonly string[]): McpResult[] {
  return listCurrentProfiles(environment, agentIds).flatMap((profile) => {
    const result = operateOnEntry(environment, profile, 'add');
    const { mcp } = readInstallation(environment.home);
    if (result?.state === 'registered' && !mcp.some((entry) => isDeepStrictEqual(entry, profile))) {
      updateInstallation(environment.home, { mcp: [...mcp, profile] });
    }
    return result ?? [];
  });
}

/** Removes the entries that run this home's launcher. Returns those that were removed, and the failures. */
export function removeMcpServers(environment: Environment): McpResult[] {
  const { mcp } = readInstallation(environment.home);
  const failedProfiles: Profile[] = [];
  const results = listKnownProfiles(environment).flatMap((profile) => {
    const result = operateOnEntry(environment, profile, 'remove');
    if (result?.state === 'failed') failedProfiles.push(profile);
    return result?.state === 'failed' || result?.state === 'removed' ? result : [];
  });
  if (mcp.length > 0) updateInstallation(environment.home, { mcp: failedProfiles });
  return results;
}

/** Returns the state of the entry in each profile that setup registered, and in each detected agent's current one. */
export function readMcpServers(environment: Environment): McpResult[] {
  return listKnownProfiles(environment).flatMap((profile) => operateOnEntry(environment, profile, 'read') ?? []);
}

/** Returns the shell commands that `registerMcpServers` would run for `agentIds`. */
export function listPendingMcpCommands(environment: Environment, agentIds: readonly string[]): string[] {
  return listCurrentProfiles(environment, agentIds).flatMap((profile) => {
    const { mcp } = getAgent(profile.agent).installer;
    if (!mcp || !findExecutable(environment, mcp.program)) return [];
    if (operateOnEntry(environment, profile, 'read')?.state !== 'absent') return [];
    return formatCommand(mcp, mcp.getAddArguments(getServerCommand(environment)));
  });
}

export function formatMcpResult(result: McpResult): string {
  const { displayName } = getAgent(result.agent);
  switch (result.state) {
    case 'registered':
      return `${displayName} has the MCP server.`;
    case 'removed':
      return `Removed the MCP server from ${displayName}.`;
    case 'foreign':
      return `${displayName} has an MCP server of that name that setup did not write; it is left as it is.`;
    case 'absent':
      return `${displayName} does not have the MCP server. \`dream setup\` registers it.`;
    case 'failed':
      return `${displayName}: ${result.reason.replace(/\.?$/, '.')} By hand: ${result.command}`;
  }
}

function listCurrentProfiles({ env, userHome }: Environment, agentIds: readonly string[]): Profile[] {
  return agentIds.map((agent) => {
    const directory = env[getAgent(agent).directoryVariable];
    return { agent, directory: directory ? resolveUserPath(directory, userHome) : null };
  });
}

/** Includes the current profiles, since the user may have run the command, or deleted `installation.json`. */
function listKnownProfiles(environment: Environment): Profile[] {
  const { mcp } = readInstallation(environment.home);
  const unrecordedProfiles = listCurrentProfiles(environment, detectAgents(environment)).filter(
    (profile) => !mcp.some((entry) => isDeepStrictEqual(entry, profile)),
  );
  return [...mcp, ...unrecordedProfiles];
}

/** Returns null for an agent without an `McpInstaller`. */
function operateOnEntry(
  baseEnvironment: Environment,
  { agent, directory }: Profile,
  operation: 'add' | 'remove' | 'read',
): McpResult | null {
  const { installer, directoryVariable } = getAgent(agent);
  const { mcp } = installer;
  if (!mcp) return null;
  const environment = {
    ...baseEnvironment,
    env: { ...baseEnvironment.env, [directoryVariable]: directory ?? undefined },
  };
  const args = operation === 'remove' ? mcp.removeArguments : mcp.getAddArguments(getServerCommand(environment));
  const createFailure = (reason: string): McpResult => {
    const assignment = directory === null ? '' : `${directoryVariable}=${quoteShellArgument(directory)} `;
    const command = args ? formatCommand(mcp, args) : 'dream uninstall';
    return { agent, state: 'failed', reason, command: `${assignment}${command}` };
  };
  try {
    const state = readEntryState(environment, mcp);
    const needsChange = operation === 'add' ? state === 'absent' : operation === 'remove' && state === 'registered';
    if (!needsChange) return { agent, state };
    if (!args) mcp.removeEntry?.(environment);
    const failure = args && runClient(environment, mcp.program, args).failure;
    if (failure !== null) return createFailure(failure);
    return { agent, state: operation === 'add' ? 'registered' : 'removed' };
  } catch (error) {
    return createFailure(toErrorDetails(error).message);
  }
}

function readEntryState(environment: Environment, mcp: McpInstaller): EntryState {
  const command = mcp.readServerCommand(environment, (args) => runClient(environment, mcp.program, args));
  if (command === null) return 'absent';
  return isDeepStrictEqual(command, getServerCommand(environment)) ? 'registered' : 'foreign';
}

function getServerCommand({ home }: Environment): string[] {
  return [getLauncherPath(home, 'dream'), 'mcp'];
}

function formatCommand({ program }: McpInstaller, args: string[]): string {
  return [program, ...args].map(quoteShellArgument).join(' ');
}

/** Throws if `program` is not installed. */
function runClient(environment: Environment, program: string, args: string[]): ClientOutput {
  const executable = findExecutable(environment, program);
  if (executable === null) throw new Error(`\`${program}\` is not on PATH.`);
  // In the root directory, no project's configuration applies.
  const result = execaSync(executable, args, {
    cwd: '/',
    env: environment.env,
    extendEnv: false,
    stdin: 'ignore',
    timeout: CLIENT_TIMEOUT_MS,
    killSignal: 'SIGKILL',
    reject: false,
  });
  const { stdout, stderr, exitCode, signal, code } = result;
  if (!result.failed) return { stdout, failure: null };
  const status = result.timedOut ? `timed out after ${CLIENT_TIMEOUT_MS} ms` : `failed (${exitCode ?? signal ?? code})`;
  const lastLine = stripVTControlCharacters(stderr.trim() || stdout.trim())
    .split('\n')
    .at(-1)
    ?.trim();
  return {
    stdout,
    failure: `\`${[program, ...args.slice(0, 2)].join(' ')}\` ${status}${lastLine ? `: ${lastLine}` : ''}`,
  };
}
