import { Command } from 'commander';
import * as z from 'zod';
import { readJson } from '../base/json.ts';
import { getPackagePath } from '../base/package-root.ts';
import { listFileNames } from '../base/read.ts';
import { watchIndexSources } from '../recall/watch-sources.ts';
import { resolveCliEnvironment } from './command.ts';

interface CommandModule {
  registerCommand(program: Command): void;
}

/** Moves leading `--home` and `--json` after the command name, which defaults to `status`. */
export function reorderArguments(args: readonly string[]): string[] {
  let commandIndex = 0;
  while (/^--(?:json$|home(?:=|$))/.test(args[commandIndex] ?? ''))
    commandIndex += args[commandIndex] === '--home' ? 2 : 1;
  const commandArgs = commandIndex < args.length ? args.slice(commandIndex) : ['status'];
  return [...commandArgs, ...args.slice(0, commandIndex)];
}

/** Each file in `commands/` defines the command of that name. If `args[0]` names one, only that module is loaded. */
export async function buildProgram(args: readonly string[]): Promise<Command> {
  const program = new Command('dream')
    .description('Memory for coding agents. Start with `dream scan`, then `dream setup`.')
    .enablePositionalOptions()
    .configureHelp({ sortSubcommands: true })
    .showHelpAfterError('Add --help to see the usage.')
    .exitOverride();
  let renewIndexes: (() => Promise<void>) | undefined;
  program
    .hook('preAction', (_, command) => {
      renewIndexes = watchIndexSources(resolveCliEnvironment(command.opts()));
    })
    .hook('postAction', () => renewIndexes?.());
  const commandNames = listFileNames(getPackagePath('lib/cli/commands'), '.ts').map((file) =>
    file.slice(0, -'.ts'.length),
  );
  const requestedNames = commandNames.filter((name) => name === args[0]);
  if (requestedNames.length === 0) program.version(readPackageVersion());
  for (const name of requestedNames.length > 0 || args[0] === '--version' ? requestedNames : commandNames) {
    const commandModule = (await import(`./commands/${name}.ts`)) as CommandModule;
    commandModule.registerCommand(program);
  }
  return program;
}

function readPackageVersion(): string {
  const manifest = readJson(
    getPackagePath('package.json'),
    z.object({ version: z.string() }),
    'Install Dreaming again.',
  );
  return manifest?.version ?? '';
}
