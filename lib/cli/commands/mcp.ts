import type { Command } from 'commander';
import { type CommonFlags, defineCommand, resolveCliEnvironment } from '../command.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'mcp',
    summary: "Serve the current directory's learnings to an agent over MCP (stdio)",
    example: 'claude mcp add --scope user dreaming -- dream mcp',
  }).action(async (flags: CommonFlags) => {
    const { serveMcp } = await import('../../mcp/server.ts');
    await serveMcp(resolveCliEnvironment(flags), process.cwd(), program.version() ?? '');
  });
}
