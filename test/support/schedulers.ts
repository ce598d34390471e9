import { chmodSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { resolveHomePaths } from '../../lib/base/paths.ts';
import { readText } from '../../lib/base/read.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { createSandbox, writeFile } from './sandbox.ts';

// Each keeps its state in the sandbox, and fails where the real program does.
const FAKE_SCRIPTS = {
  crontab: `case $1 in
    -l) [ -f "$HOME/crontab" ] && exec cat "$HOME/crontab"; echo 'no crontab for someone' >&2; exit 1 ;;
    -) cat >"$HOME/crontab" ;;
  esac`,
  systemctl: `case $2 in
    enable) echo "$4" >"$HOME/enabled" ;;
    disable) rm "$HOME/enabled" ;;
    is-enabled) [ -f "$HOME/enabled" ] ;;
  esac`,
  launchctl: `case $1:$2 in
    bootstrap:*) [ -f "$HOME/loaded" ] && exit 5; cat "$3" >"$HOME/loaded" ;;
    bootout:gui/*/*) rm "$HOME/loaded" ;;
    print:gui/*/*) [ -f "$HOME/loaded" ] ;;
  esac`,
};
const TOOLS = ['bash', 'cat', 'dirname', 'mkdir', 'readlink', 'rm'];

/** Sets the sandbox's PATH so that its only schedulers are the fakes in `names`. `scripts` overrides their bodies. */
export function installFakeSchedulers(sandbox, names, scripts = {}) {
  const binDirectory = join(sandbox.root, 'fake-bin');
  mkdirSync(binDirectory);
  symlinkSync(process.execPath, join(binDirectory, 'node'));
  const tools = execaSync('/bin/sh', ['-c', TOOLS.map((tool) => `command -v ${tool}`).join(';')]).stdout.split('\n');
  for (const [index, path] of tools.entries()) symlinkSync(path, join(binDirectory, TOOLS[index]));
  for (const name of names) {
    chmodSync(writeFile(join(binDirectory, name), `#!/bin/sh\n${scripts[name] ?? FAKE_SCRIPTS[name]}\n`), 0o755);
  }
  sandbox.env.PATH = binDirectory;
  return { ...sandbox, state: (name) => readText(join(sandbox.root, name)) };
}

const SPECIAL_DIRECTORY_NAME = `my 100% "odd" home's $PATH %h & <é>`;

/** A sandbox whose home has a path that needs every kind of quoting. */
export function createSandboxWithSpecialPaths(program) {
  const sandbox = installFakeSchedulers(createSandbox(), [program]);
  sandbox.env.DREAM_HOME = join(sandbox.root, SPECIAL_DIRECTORY_NAME);
  return { ...sandbox, home: resolveHomePaths(sandbox.env.DREAM_HOME) };
}

export async function runAndListRunStates(sandbox, command) {
  await execa('/usr/bin/env', ['-i', ...command], { cwd: '/', reject: false });
  return readRuns(sandbox.home).runs.map(({ state }) => state);
}
