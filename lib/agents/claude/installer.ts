import { join } from 'node:path';
import type { AgentInstaller } from '../agent.ts';
import { type CommandHookOptions, createCommandHookInstaller } from '../command-hooks/installer.ts';
import { getConfigDirectory } from './directories.ts';
import { mcpInstaller } from './mcp-installer.ts';
import { installSlashCommands, removeSlashCommands } from './slash-commands.ts';

export const CLAUDE_HOOK_OPTIONS: CommandHookOptions = {
  agentId: 'claude',
  hasFailureEvent: true,
  trustsByIndex: false,
};

export const installer: AgentInstaller = {
  getHooksPath: (environment) => join(getConfigDirectory(environment), 'settings.json'),
  hooks: createCommandHookInstaller(CLAUDE_HOOK_OPTIONS),
  installSlashCommands,
  removeSlashCommands,
  mcp: mcpInstaller,
};
