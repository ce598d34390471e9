import type { CallActivity } from '../domain/activity.ts';
import { parseScriptCached } from '../triggers/compile.ts';
import type { SimpleCommand } from '../triggers/shell/commands.ts';
import { getBaseName, isIncidental } from './programs.ts';
import { ELISION, isSafeCorrection, isSetupCommand } from './safety.ts';
import { measureSimilarity } from './command-similarity.ts';

/** One command of a failed call. A caller that knows the cause can refine how later commands are compared with it. */
export interface FailedCall {
  call: CallActivity;
  command: SimpleCommand;
  /** From 0 to 1: the confidence that `candidate` has the purpose of `command`. Defaults to `measureSimilarity`. */
  scoreCandidate?: (candidate: SimpleCommand) => number;
  /** Whether `candidate` still has the fault, so that its success has another cause. */
  hasSameFault?: (candidate: SimpleCommand) => boolean;
  /** Whether the cause is independent of the project's files, so that an edit cannot explain a later success. */
  isEditIndependent?: boolean;
}

/** A safe, reusable command that has the purpose of a failed one, and whose success is not masked. */
export interface Fix {
  /** The command with the setup commands that it needs. Single-use operands are elided. */
  text: string;
  call: CallActivity;
  similarity: number;
}

/** How many calls after a failure are searched for its fix. */
export const FIX_WINDOW_CALLS = 8;
const FIX_WINDOW_MS = 15 * 60_000;
const MIN_SIMILARITY = 0.5;
export const MAX_FAILED_COMMANDS = 8;
export const EDIT_TOOL = /^(?:Edit|MultiEdit|Write|NotebookEdit|apply_patch)$/;
const FILE_TOOL = /^(?:Read|Edit|MultiEdit)$/;
const TEMPORARY_PATH = /(?:^|[="'])(?:(?:\/private)?(?:\/var)?\/(?:tmp|folders)\/|\$\{?TMPDIR)|\$\(mktemp/;
const IDENTIFIER = /^(?:#?\d+|(?=[a-f]*\d)[\da-f]{7,40}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/;

/** The fix among `followingCalls` of the same session. Only the first successful similar command is considered. */
export function findFix(failure: FailedCall, followingCalls: readonly CallActivity[]): Fix | null {
  const { command: failed, isEditIndependent = false } = failure;
  const scoreCandidate = failure.scoreCandidate ?? (({ argv }) => measureSimilarity(failed.argv, argv));
  for (const call of followingCalls.slice(0, FIX_WINDOW_CALLS)) {
    if (Date.parse(call.at) - Date.parse(failure.call.at) > FIX_WINDOW_MS) return null;
    if (EDIT_TOOL.test(call.tool) && !isEditIndependent) return null;
    if (call.outcome !== 'ok' || call.error !== null) continue;
    if ((call.tool === 'Bash') !== (failure.call.tool === 'Bash') && !failure.scoreCandidate) continue;
    const [bestMatch] = getCommands(call)
      .map((command) => ({ command, similarity: scoreCandidate(command) }))
      .filter(({ similarity }) => similarity >= MIN_SIMILARITY)
      .sort((left, right) => right.similarity - left.similarity);
    if (!bestMatch) continue;
    const text = describeFix(failure, call, bestMatch.command);
    if (text === null) return null;
    if (!bestMatch.command.isStatusMasked) return { text, call, similarity: bestMatch.similarity };
  }
  return null;
}

/** The fix of a failed shell call when it is not known which of its commands failed. */
export function findFixForCall(call: CallActivity, followingCalls: readonly CallActivity[]): Fix | null {
  const commands = getCommands(call);
  const significantCommands = commands.filter(({ argv }) => !isIncidental(argv));
  for (const command of (significantCommands.length > 0 ? significantCommands : commands).slice(
    0,
    MAX_FAILED_COMMANDS,
  )) {
    const fix = findFix({ call, command }, followingCalls);
    if (fix) return fix;
  }
  return null;
}

/** The commands of a shell call. A file tool's path counts as a command of one word. */
export function getCommands(call: CallActivity): SimpleCommand[] {
  if (call.tool === 'Bash') return parseScriptCached(call).commands;
  const { input } = call;
  return FILE_TOOL.test(call.tool)
    ? [{ argv: [input], text: input, typed: input, silenced: false, isStatusMasked: false }]
    : [];
}

/** Null when `command` is a plain retry, is not known to be safe, or depends on a temporary file. */
function describeFix(failure: FailedCall, call: CallActivity, command: SimpleCommand): string | null {
  const failed = failure.command;
  const isRetry = command.typed === failed.typed || (failure.hasSameFault?.(command) ?? false);
  if (call.tool !== 'Bash') {
    // A call with a `directory` is inside the checkout, which may itself be under a temporary directory.
    const isTemporary = call.directory === undefined && TEMPORARY_PATH.test(command.typed);
    return isRetry || isTemporary ? null : command.typed;
  }
  const setupCommands = findNewSetup(failure, call, command, isRetry);
  if (isRetry && setupCommands.length === 0) return null;
  const fixed = [...setupCommands, command.typed].join(' && ');
  // A file tool only reads or edits its path, as `cat` would read it.
  const original = failure.call.tool === 'Bash' ? failed.typed : `cat ${failed.typed}`;
  if (!isSafeCorrection({ failed: original, error: failure.call.error ?? '', fixed })) return null;
  return elideSingleUseOperands(fixed, failed.typed);
}

/** The setup commands before `command` that the failed call lacked. */
function findNewSetup(failure: FailedCall, call: CallActivity, command: SimpleCommand, isRetry: boolean): string[] {
  const failedCommands = new Set(getCommands(failure.call).map(({ typed }) => typed));
  const commands = getCommands(call);
  // Agents start many lines with a `cd` to the repository's root, which is no part of a changed command's fix.
  const isNeeded = (typed: string): boolean =>
    isRetry || !/^cd ["']?[/~]/.test(typed) || failure.command.typed.includes(`${getBaseName(typed)}/`);
  return commands
    .slice(0, commands.indexOf(command))
    .map(({ typed }) => typed)
    .filter((typed) => !failedCommands.has(typed) && isSetupCommand(typed) && isNeeded(typed));
}

/** Null when the correction itself is a temporary path, which a later session does not have. */
function elideSingleUseOperands(fixed: string, failed: string): string | null {
  const original = new Set(failed.split(' '));
  const argv = fixed.split(' ');
  const isTemporary = (word: string): boolean => TEMPORARY_PATH.test(word) && !/^[A-Z_]+=/.test(word);
  if (argv.some((word) => isTemporary(word) && !original.has(word))) return null;
  const isIdentifier = (word: string, previous = ''): boolean =>
    IDENTIFIER.test(word) && !/^(?:-|g?timeout$|use$)/.test(previous);
  return argv
    .map((word, index) => (isTemporary(word) || isIdentifier(word, argv[index - 1]) ? ELISION : word))
    .join(' ');
}
