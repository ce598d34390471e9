import { join } from 'node:path';
import type { AgentInstaller } from '../agent.ts';
import { createCommandHookInstaller } from '../command-hooks/installer.ts';
import { getConfigDirectory } from './directories.ts';
import { mcpInstaller } from './mcp-installer.ts';

// The client loads each file in `hooks/`, and accepts Claude Code's layout and event names there.
export const installer: AgentInstaller = {
  getHooksPath: (environment) => join(getConfigDirectory(environment), 'hooks', 'dreaming.json'),
  hooks: createCommandHookInstaller({ agentId: 'copilot', hasFailureEvent: true, trustsByIndex: false }),
  mcp: mcpInstaller,
};
