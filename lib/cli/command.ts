import type { Command } from 'commander';
import { type Environment, type LocationFlags, resolveEnvironment } from '../base/environment.ts';
import type { Context } from '../domain/context.ts';
import { openContext } from '../config/load.ts';
import { escapeControlCharacters } from '../text/display.ts';

export interface CommonFlags extends LocationFlags {
  json?: boolean;
}

export interface CommandDescription {
  /** The name and arguments, such as `veto <id>`. */
  usage: string;
  summary: string;
  example: string;
  hidden?: boolean;
}

/** Adds a subcommand of `parent` with the common flags `--home` and `--json`. */
export function defineCommand(parent: Command, { usage, summary, example, hidden }: CommandDescription): Command {
  return parent
    .command(usage, { hidden: hidden ?? false })
    .description(summary)
    .option('--home <dir>', "Dreaming's home directory (default: DREAM_HOME, else ~/.dreaming)")
    .option('--json', 'print one JSON document')
    .addHelpText('after', `\nExample:\n  ${example}`);
}

export function resolveCliEnvironment(flags: CommonFlags): Environment {
  return resolveEnvironment(process.env, flags);
}

export function openCliContext(flags: CommonFlags): Context {
  return openContext(resolveCliEnvironment(flags));
}

/** Prints `data` under `--json`, else the result of `formatText` with control characters escaped. */
export function printResult(flags: CommonFlags, data: unknown, formatText: () => string | string[]): void {
  console.log(flags.json ? JSON.stringify(data, null, 2) : escapeControlCharacters([formatText()].flat().join('\n')));
}

/** Replaces the progress line on stderr; an empty `message` clears it. Does nothing unless stderr is a TTY. */
export function showProgress(message: string): void {
  if (!process.stderr.isTTY) return;
  process.stderr.cursorTo(0);
  process.stderr.clearLine(0);
  process.stderr.write(escapeControlCharacters(message).slice(0, (process.stderr.columns || 80) - 1));
}
