import { join } from 'node:path';
import type { EnvironmentVariables } from './environment.ts';
import type { HomePaths } from './paths.ts';
import { readText } from './read.ts';

/**
 * The launcher's name for the ANTHROPIC_BASE_URL of the shell that installed the schedule. Under its own name, that
 * URL would be paired with any ANTHROPIC_API_KEY that the scheduler sets.
 */
export const INSTALL_BASE_URL = 'DREAM_INSTALL_BASE_URL';

export function getScheduleLauncherPath(home: HomePaths): string {
  return join(home.root, 'bin', 'dream-daily');
}

/** The variables that the schedule's launcher exports. Null if `home` has no such launcher. */
export function readScheduleVariables(home: HomePaths): EnvironmentVariables | null {
  const script = readText(getScheduleLauncherPath(home));
  if (script === null) return null;
  const exports = [...script.matchAll(/^export (\w+)=(.*)$/gm)];
  return Object.fromEntries(exports.map(([, name = '', argument = '']) => [name, unquoteShellArgument(argument)]));
}

/** The inverse of `quoteShellArgument`. */
export function unquoteShellArgument(argument: string): string {
  return argument.replace(/^'|'$/g, '').replaceAll(`'\\''`, `'`);
}
