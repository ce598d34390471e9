import { join, resolve } from 'node:path';
import { resolveUserPath } from '../../base/environment.ts';
import type { AgentEnvironment } from '../agent.ts';

type DirectoryEnvironment = Pick<AgentEnvironment, 'env' | 'userHome'>;

export const DIRECTORY_VARIABLE = 'OPENCODE_CONFIG_DIR';
export const OTHER_DIRECTORY_VARIABLES = ['OPENCODE_DB', 'XDG_DATA_HOME', 'XDG_CONFIG_HOME'];

export function getConfigDirectory(environment: DirectoryEnvironment): string {
  return resolveUserPath(
    environment.env[DIRECTORY_VARIABLE] || getGlobalConfigDirectory(environment),
    environment.userHome,
  );
}

/** OpenCode reads it in addition to `DIRECTORY_VARIABLE`, and `opencode mcp add` writes to it. */
export function getGlobalConfigDirectory({ env, userHome }: DirectoryEnvironment): string {
  return join(resolveUserPath(env.XDG_CONFIG_HOME || '~/.config', userHome), 'opencode');
}

export function getDatabasePath({ env, userHome }: DirectoryEnvironment): string {
  const dataDirectory = resolveUserPath(env.XDG_DATA_HOME || '~/.local/share', userHome);
  return resolve(dataDirectory, 'opencode', env.OPENCODE_DB || 'opencode.db');
}

/** The config files that OpenCode reads in `directory`, from the lowest precedence to the highest. */
export function listConfigPaths(directory: string): string[] {
  return ['opencode.json', 'opencode.jsonc'].map((name) => join(directory, name));
}
