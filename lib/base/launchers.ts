// Hooks, slash commands and schedulers start Dreaming through small scripts in its home. Their entries then
// stay the same when Node or the package moves, and the scripts can resolve the new path.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { getPackagePath } from './package-root.ts';
import type { HomePaths } from './paths.ts';
import { readText } from './read.ts';
import { unquoteShellArgument } from './schedule-variables.ts';
import { writeFileAtomic } from './write.ts';

export type LauncherName = 'dream' | 'dream-hook' | 'dream-daily';

const EXECUTABLE_MODE = 0o700;
const EXEC_COMMANDS: Record<LauncherName, string> = {
  dream: 'exec "$node" "$bin/dream" "$@"',
  // Extra certificates triple Node's start-up time, and a project's options could keep it from starting.
  // A hook ends before the code that V8's other worker threads would optimize is ready.
  'dream-hook': 'unset NODE_EXTRA_CA_CERTS NODE_OPTIONS\nexec "$node" --v8-pool-size=1 "$bin/dream-hook.cjs" "$@"',
  'dream-daily': 'export DREAM_NODE="$node"\nexec "$bin/dream-daily" "$@"',
};
const RESOLVE_PATHS_SCRIPT = `[ -x "$node" ] || node=$(PATH="$PATH:/opt/homebrew/bin:/usr/local/bin"; command -v node)
[ -f "$bin/dream-hook.cjs" ] ||
  bin=$("$node" -p 'path.dirname(fs.realpathSync(process.argv[1]))' "$(command -v dream)" 2>/dev/null)
if [ ! -x "$node" ] || [ ! -f "$bin/dream-hook.cjs" ]; then
  echo 'Node or Dreaming is no longer installed. Install it, then run: dream setup' >&2
  exit 1
fi`;

export function getLauncherPath(home: HomePaths, name: LauncherName): string {
  return join(home.root, 'bin', name);
}

/** `preamble` is shell code that runs first. */
export function writeLauncher(home: HomePaths, name: LauncherName, preamble: readonly string[] = []): void {
  const lines = [
    '#!/bin/sh',
    '# Written by Dreaming. `dream setup` writes it again.',
    `export DREAM_HOME=${quoteShellArgument(home.root)}`,
    ...preamble,
    `node=${quoteShellArgument(process.execPath)}`,
    `bin=${quoteShellArgument(getPackagePath('bin'))}`,
    RESOLVE_PATHS_SCRIPT,
    EXEC_COMMANDS[name],
  ];
  writeFileAtomic(getLauncherPath(home, name), `${lines.join('\n')}\n`, EXECUTABLE_MODE);
}

/** Returns the first missing path among the launcher, its Node executable and its package directory. */
export function findMissingLauncherPath(home: HomePaths, name: LauncherName): string | undefined {
  const path = getLauncherPath(home, name);
  const referencedPaths = [...(readText(path) ?? '').matchAll(/^(?:node|bin)=(.*)$/gm)].map(([, word = '']) =>
    unquoteShellArgument(word),
  );
  return [path, ...referencedPaths].find((candidate) => !existsSync(candidate));
}

/** Returns the `dream` launcher of `home` as a shell argument that does not depend on PATH. */
export function getQuotedLauncher(home: HomePaths): string {
  return quoteShellArgument(getLauncherPath(home, 'dream'));
}

export function quoteShellArgument(text: string): string {
  return /^[\w/.:@-]+$/.test(text) ? text : `'${text.replaceAll(`'`, `'\\''`)}'`;
}
