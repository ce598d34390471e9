// What the commands of a script imply about the directory and the branch of the commands after them.
import { isAbsolute, join } from 'node:path';
import type { Command } from 'unbash';
import type { SimpleCommand } from './commands.ts';

/** The state that `cd`, `set` and assignments change, and that a subshell does not pass back. */
export interface ShellState {
  directory: string | null;
  errexit: boolean;
  pipefail: boolean;
  variables: ReadonlyMap<string, string>;
}

// Also bounds the growth of a variable that a script doubles again and again.
const MAX_PATH_CHARS = 1024;
const VARIABLE = /\$(?:(\w+)|\{(\w+)\})/g;
const EXPANSION = /[$`]/;
const MKTEMP = /^\$\(mktemp\b[^)]*\)/;
const BRANCH_CHANGE = /^(?:git (?:checkout|switch)|gh pr checkout) (?!(?:.* )?(?:--|\.)(?: |$))/;
const NAMED_BRANCH = /^git \w+(?: -q| --quiet)?(?: (?:-[bBcC]|--create) (\S+).*| (?!-)(\S+))$/;

export function createShellState(): ShellState {
  return { directory: '.', errexit: false, pipefail: false, variables: new Map([['HOME', '~']]) };
}

export function updateShellState(shell: ShellState, node: Command, [program, ...args]: readonly string[]): void {
  for (const item of node.name ? [] : node.prefix) {
    if (item.type !== 'Assignment') continue;
    const value = expandWord(item.text.slice(item.name.length + 1), shell);
    shell.variables = new Map(shell.variables).set(item.name, value);
  }
  if (program === 'set') setShellOptions(shell, args);
  if (program === 'popd') shell.directory = null;
  if (program !== 'cd' && program !== 'pushd') return;
  const target = args.find((argument) => !/^-./.test(argument)) ?? '~';
  shell.directory = target === '-' ? null : resolveShellPath(shell, target);
}

/** `args` are those of `set`, or of a shell. */
export function setShellOptions(shell: ShellState, args: readonly string[]): void {
  shell.errexit ||= args.some((argument) => /^-[a-z]*e|^errexit$/.test(argument));
  shell.pipefail ||= args.includes('pipefail');
}

/** The directory that a command acts on, after `git -C`, `git --git-dir` and `env -C`. */
export function getCommandDirectory(shell: ShellState, layers: readonly SimpleCommand[]): string | null {
  return layers.reduce((directory, { argv: [program, flag = '', value] }) => {
    if (program !== 'git' && program !== 'env') return directory;
    const path = flag === '-C' ? value : /^--git-dir=(.+)/.exec(flag)?.[1];
    return path ? resolveShellPath({ ...shell, directory }, path) : directory;
  }, shell.directory);
}

/** The branch that `command` checks out. Null if it does not name the branch, and undefined if it checks out none. */
export function getCheckedOutBranch(command: string): string | null | undefined {
  if (!BRANCH_CHANGE.test(command)) return undefined;
  const [, createdBranch, branch = createdBranch] = NAMED_BRANCH.exec(command) ?? [];
  return branch ?? null;
}

/** Returns null if the path depends on an unknown expansion or directory. */
export function resolveShellPath(shell: ShellState, word: string): string | null {
  const path = expandWord(word, shell);
  if (EXPANSION.test(path)) return null;
  if (isAbsolute(path) || path.startsWith('~')) return path;
  return shell.directory === null ? null : join(shell.directory, path);
}

function expandWord(word: string, { variables }: ShellState): string {
  return word
    .replace(/["']|\\(?= )/g, '')
    .replace(MKTEMP, '/tmp/mktemp')
    .replace(VARIABLE, (text, name?: string, bracedName?: string) => variables.get(name ?? bracedName ?? '') ?? text)
    .slice(0, MAX_PATH_CHARS);
}
