import type { Command } from 'commander';
import { buildProgram } from '../lib/cli/program.ts';
import { renderMarkdownTable } from '../lib/text/markdown.ts';

const LAUNCHERS = new Map([
  ['dream night', 'dream-daily'],
  ['dream close-backlog', 'dream-close-backlog'],
]);
const COMMON_FLAGS = ['--home', '--json'];

export async function renderCommandReference(): Promise<string> {
  const rows = (await buildProgram([])).commands.flatMap((command) => createCommandRows(command, 'dream'));
  return renderMarkdownTable(['Command', 'What it does', 'Options'], rows);
}

function createCommandRows(command: Command, parentPath: string): string[][] {
  const commandPath = `${parentPath} ${command.name()}`;
  const subcommandRows = command.commands.flatMap((subcommand) => createCommandRows(subcommand, commandPath));
  // A command without the common flags only groups subcommands.
  if (command.options.length === 0) return subcommandRows;
  const operands = command.registeredArguments.map((operand) =>
    operand.required ? `<${operand.name()}>` : `[${operand.name()}]`,
  );
  const flags = command.options.filter(({ hidden, long }) => !hidden && !COMMON_FLAGS.includes(long ?? ''));
  const usage = [LAUNCHERS.get(commandPath) ?? commandPath, ...operands].join(' ');
  return [[`\`${usage}\``, command.description(), flags.map(({ long }) => `\`${long}\``).join(' ')], ...subcommandRows];
}
