import { join } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../base/json.ts';
import { readText } from '../../base/read.ts';
import { MCP_SERVER_NAME, type McpInstaller } from '../mcp-installer.ts';
import { getConfigDirectory } from './directories.ts';

const serverSchema = z.object({
  transport: z.object({ command: z.string().optional(), args: z.array(z.string()).default([]) }),
});

export const mcpInstaller: McpInstaller = {
  program: 'codex',
  // TOML has several spellings of one entry, and `codex mcp add` overwrites any of them, so Codex parses the file.
  readServerCommand(environment, runClient) {
    const configText = readText(join(getConfigDirectory(environment), 'config.toml')) ?? '';
    if (!configText.includes('mcp_servers') || !configText.includes(MCP_SERVER_NAME)) return null;
    const { stdout, failure } = runClient(['mcp', 'get', MCP_SERVER_NAME, '--json']);
    if (failure?.includes('No MCP server named')) return null;
    if (failure !== null) throw new Error(failure);
    const server = parseJson(stdout, serverSchema);
    if (!server.ok) throw new Error(`Expected a server entry from \`codex mcp get\`, got: ${server.problem}`);
    const { command, args } = server.value.transport;
    return command === undefined ? [] : [command, ...args];
  },
  getAddArguments: (serverCommand) => ['mcp', 'add', MCP_SERVER_NAME, '--', ...serverCommand],
  removeArguments: ['mcp', 'remove', MCP_SERVER_NAME],
};
