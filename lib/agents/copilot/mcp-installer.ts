import { join } from 'node:path';
import * as z from 'zod';
import { readJson } from '../../base/json.ts';
import { MCP_SERVER_NAME, type McpInstaller } from '../mcp-installer.ts';
import { getConfigDirectory } from './directories.ts';

const commandSchema = z
  .object({ command: z.string().optional(), args: z.array(z.string()).default([]) })
  .transform(({ command, args }) => (command === undefined ? [] : [command, ...args]));
const configSchema = z.object({ mcpServers: z.object({ [MCP_SERVER_NAME]: commandSchema.optional() }).optional() });

export const mcpInstaller: McpInstaller = {
  program: 'copilot',
  readServerCommand(environment) {
    const path = join(getConfigDirectory(environment), 'mcp-config.json');
    return readJson(path, configSchema, 'Correct the file.')?.mcpServers?.[MCP_SERVER_NAME] ?? null;
  },
  getAddArguments: (serverCommand) => ['mcp', 'add', MCP_SERVER_NAME, '--', ...serverCommand],
  removeArguments: ['mcp', 'remove', MCP_SERVER_NAME],
};
