// Hooks load this file on every call, so it imports no parser.
import type { MatchedCall } from '../compile.ts';
import type { ShellStep } from '../shell/steps.ts';

export const EDIT_TOOLS: ReadonlySet<string> = new Set(['Edit', 'MultiEdit', 'Write', 'NotebookEdit']);

// The redirected output of another program is a log or an artifact.
const EDIT_PROGRAM = /^(?:sed|perl|cat|echo|printf)$/;
const EDIT_SYNTAX = /\b(?:sed|perl)\s.*-[\w-]*i|\b(?:cat|echo|printf)\b[^]*>/;
// Commit messages, plans, the agent's memory and its scratch files.
const SCRATCH_PATH =
  /^(?:\/private)?\/tmp\/(?:[^/]+$|claude)|(?:^|\/)(?:\.git|\.claude\/(?:plans|projects))\/|\.(?:log|tmp)$/;

/** False if no step of `call` can be an edit. */
export function mayEdit({ tool, input }: MatchedCall): boolean {
  return tool === 'Bash' ? EDIT_SYNTAX.test(input) : EDIT_TOOLS.has(tool);
}

/** The files that `step` edits, so that a command that ran before it has to run again. */
export function listEditedPaths({ layers, changedPaths }: ShellStep): string[] {
  const program = layers.at(-1)?.argv[0];
  return program === undefined || EDIT_PROGRAM.test(program)
    ? changedPaths.filter((path) => !SCRATCH_PATH.test(path))
    : [];
}
