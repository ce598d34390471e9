import type { Command } from 'commander';
import { type CommonFlags, defineCommand, resolveCliEnvironment, printResult } from '../command.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'uninstall',
    summary: 'Remove the hooks, slash commands, MCP server and schedule, and keep the data',
    example: 'dream uninstall',
  }).action(async (flags: CommonFlags) => {
    const { removeSchedule } = await import('../../install/schedule/install.ts');
    const { uninstallIntegrations } = await import('../../install/install.ts');
    const { formatMcpResult, removeMcpServers } = await import('../../install/mcp.ts');
    const environment = resolveCliEnvironment(flags);
    const schedule = await removeSchedule(environment);
    const { hooks, commands } = uninstallIntegrations(environment);
    const mcpResults = removeMcpServers(environment);
    const removalMessages = [
      ...(schedule ? [`Removed the ${schedule} job.`] : []),
      ...hooks.map((file) => `Removed the hooks from ${file}.`),
      ...(commands.length > 0 ? ['Removed the slash commands.'] : []),
      ...mcpResults.map(formatMcpResult),
    ];
    printResult(flags, { schedule, hooks, commands, mcp_servers: mcpResults, kept: environment.home.root }, () =>
      removalMessages.length === 0
        ? 'Nothing was installed.'
        : [...removalMessages, `Your learnings, settings and key stay in ${environment.home.root}.`],
    );
  });
}
