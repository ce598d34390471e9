import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import type { Environment } from '../base/environment.ts';
import { toErrorDetails } from '../base/errors.ts';
import { contentSchema, learningTypeSchema } from '../domain/learning.ts';
import { openContext } from '../config/load.ts';
import { registerProject } from '../projects/registry.ts';
import { type ToolContext, runSearchTool, runRememberTool, runWhyTool } from './tools.ts';

const READ_ONLY_ANNOTATIONS = { readOnlyHint: true, openWorldHint: false };

/** Serves the project of `cwd` on stdin and stdout. Each tool call reloads the store and the config. */
export async function serveMcp(environment: Environment, cwd: string, version: string): Promise<void> {
  const server = new McpServer({ name: 'dreaming', version });
  const callTool = (tool: (toolContext: ToolContext) => string): CallToolResult => {
    try {
      const text = tool({
        context: openContext(environment),
        project: registerProject(environment.home, cwd),
      });
      return { content: [{ type: 'text', text }] };
    } catch (error) {
      const { message, fix } = toErrorDetails(error);
      return { content: [{ type: 'text', text: `${message} ${fix}` }], isError: true };
    }
  };

  server.registerTool(
    'search',
    {
      description: "Search what past sessions taught about this project: the user's rules, pitfalls and their fixes.",
      inputSchema: { query: z.string().trim().min(1).max(500).describe('A few words, a command or an error.') },
      annotations: READ_ONLY_ANNOTATIONS,
    },
    ({ query }) => callTool((toolContext) => runSearchTool(toolContext, query)),
  );
  server.registerTool(
    'why',
    {
      description: 'Show the evidence and history behind a learning.',
      inputSchema: { id: z.string().min(1).describe('The id in square brackets before the learning.') },
      annotations: READ_ONLY_ANNOTATIONS,
    },
    ({ id }) => callTool((toolContext) => runWhyTool(toolContext, id)),
  );
  server.registerTool(
    'remember',
    {
      description:
        'Propose a lasting fact or rule for future sessions in this project. It is reviewed before any session gets it.',
      inputSchema: {
        content: contentSchema.describe('One or two sentences that make sense without this conversation.'),
        type: learningTypeSchema.default('pattern'),
        reason: z.string().max(500).default('').describe('What happened that makes it worth keeping.'),
      },
      annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false },
    },
    (suggestion) => callTool((toolContext) => runRememberTool(toolContext, suggestion)),
  );
  await server.connect(new StdioServerTransport());
}
