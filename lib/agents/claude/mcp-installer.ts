import { join } from 'node:path';
import * as z from 'zod';
import { readJson } from '../../base/json.ts';
import { MCP_SERVER_NAME, type McpInstaller } from '../mcp-installer.ts';
import { DIRECTORY_VARIABLE, getConfigDirectory } from './directories.ts';

const serverSchema = z.object({ command: z.string().optional(), args: z.array(z.string()).default([]) });
const userConfigSchema = z.object({
  mcpServers: z.object({ [MCP_SERVER_NAME]: serverSchema.optional() }).optional(),
});

export const mcpInstaller: McpInstaller = {
  program: 'claude',
  // `claude mcp get` starts the server, and prefers a project's entry to the user's.
  readServerCommand(environment) {
    const directory = environment.env[DIRECTORY_VARIABLE] ? getConfigDirectory(environment) : environment.userHome;
    const userConfig = readJson(join(directory, '.claude.json'), userConfigSchema, 'Start `claude` to repair it.');
    const server = userConfig?.mcpServers?.[MCP_SERVER_NAME];
    if (!server) return null;
    return server.command === undefined ? [] : [server.command, ...server.args];
  },
  getAddArguments: (serverCommand) => ['mcp', 'add', '--scope', 'user', MCP_SERVER_NAME, '--', ...serverCommand],
  removeArguments: ['mcp', 'remove', '--scope', 'user', MCP_SERVER_NAME],
};
