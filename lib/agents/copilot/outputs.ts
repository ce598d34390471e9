// The client appends the context of PostToolUse hooks, Dreaming's included, to the stored output.
const HOOK_CONTEXT = /\n\nTool "[^"\n]{1,200}" succeeded\. Additional guidance from postToolUse hooks:\n/;
// Only the last line is trusted, since a command can print anything.
const STATUS_LINE = /(?:^|\n)<([^\n]{0,1000})>\s*$/;
const EXIT_STATUS = /^(?:shellId: \S+ completed|exited) with exit code (-?\d+)$/;
const RUNNING_STATUS = /^command .{0,40}?\bshellId: ([\w-]+)/;

export interface ShellOutput {
  /** The output without the status line. */
  text: string;
  exitCode: number | null;
  /** The `shellId` of a command that is still running. A later `read_bash` call reports its exit. */
  runningShellId: string | null;
}

export function stripHookContext(content: string): string {
  return content.slice(0, HOOK_CONTEXT.exec(content)?.index);
}

/** The client reports a shell call as successful whatever its exit code, which is in the last line of `content`. */
export function parseShellOutput(content: string): ShellOutput {
  const statusMatch = STATUS_LINE.exec(content);
  const status = statusMatch?.[1] ?? '';
  const exitCode = EXIT_STATUS.exec(status)?.[1];
  const runningShellId = RUNNING_STATUS.exec(status)?.[1] ?? null;
  const text = exitCode === undefined && runningShellId === null ? content : content.slice(0, statusMatch?.index);
  return { text, exitCode: exitCode === undefined ? null : Number(exitCode), runningShellId };
}

/** Returns the error text of a failed command, in the form that triggers are learned from. */
export function formatCommandFailure(exitCode: number, text: string): string {
  return `Exit code ${exitCode}\n${text}`;
}
