import { statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Context } from '../domain/context.ts';

export const CLIENT_COMMANDS = { claude: 'claude -p', codex: 'codex exec' };
export type ClientName = keyof typeof CLIENT_COMMANDS;

/** `<client>_path`, else the result of `findExecutable`. Null if it is not executable. */
export function findClientExecutable(
  context: Pick<Context, 'config' | 'env' | 'userHome'>,
  client: ClientName,
): string | null {
  const configuredPath = context.config[`${client}_path`]?.replace(/^~(?=\/)/, () => context.userHome);
  if (!configuredPath) return findExecutable(context, client);
  return isExecutableFile(configuredPath) ? configuredPath : null;
}

/** The first `program` on PATH or in an install directory. */
export function findExecutable({ env, userHome }: Pick<Context, 'env' | 'userHome'>, program: string): string | null {
  // A scheduler's PATH lacks the installer's directories.
  const directories = [
    ...(env.PATH ?? '').split(delimiter),
    join(userHome, '.local/bin'),
    join(userHome, '.claude/local'),
  ];
  return directories.map((directory) => join(directory, program)).find(isExecutableFile) ?? null;
}

function isExecutableFile(path: string): boolean {
  if (!isAbsolute(path)) return false;
  try {
    const stats = statSync(path);
    return stats.isFile() && (stats.mode & 0o111) !== 0;
  } catch {
    return false;
  }
}
