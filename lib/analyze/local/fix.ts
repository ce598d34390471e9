import type { CallActivity } from '../../domain/activity.ts';
import { findFix, getCommands, MAX_FAILED_COMMANDS } from '../../evidence/fixes.ts';
import { getBaseName, getProgramName, getCommandHead, removeQuotes } from '../../evidence/programs.ts';
import { isCheck } from '../../evidence/red-checks.ts';
import {
  hasSameHead,
  isProbe,
  isSameProgram,
  measureOverlap,
  measureSimilarity,
  sharesOperand,
  wrapsProgram,
} from '../../evidence/command-similarity.ts';
import type { SimpleCommand } from '../../triggers/shell/commands.ts';
import type { CommandFailure } from './diagnose.ts';
import { getPatternSubject } from './command-pattern.ts';
import { isSpellingVariant } from './similar-paths.ts';

/** The agent's own command that succeeded after a failure. */
export interface FailureFix {
  text: string;
  /** The command that it replaced. */
  failedText: string;
  session: string;
  /** The program, flags and variables that were added or dropped, or else the operands that were dropped. */
  change: string;
  similarity: number;
}

export interface ConfirmedFix {
  fix: FailureFix;
  /** The number of sessions in which the same `change` succeeded. */
  sessionCount: number;
}

/** The fix of `failure` among `followingCalls`, with commands compared according to `failure.kind`. */
export function findFailureFix(failure: CommandFailure, followingCalls: readonly CallActivity[]): FailureFix | null {
  // A command that a hook rejects without a reason has no known fix, only bypasses.
  if (failure.kind === 'hook' && failure.advice) return null;
  // Each use of a missing program failed, so the correction of any one of them is the fix.
  const failedCommands =
    failure.kind === 'program'
      ? getCommands(failure.call).filter(({ argv }) => argv[0] === failure.command.argv[0])
      : [failure.command];
  for (const command of failedCommands.slice(0, MAX_FAILED_COMMANDS)) {
    const fix = findCommandFix({ ...failure, command }, followingCalls);
    if (fix) return fix;
  }
  return null;
}

function findCommandFix(failure: CommandFailure, followingCalls: readonly CallActivity[]): FailureFix | null {
  const { call, command, kind } = failure;
  const fix = findFix(
    {
      call,
      command,
      scoreCandidate: (candidate) => scoreCandidate(failure, candidate),
      hasSameFault: (candidate) => stillHasFault(failure, candidate),
      isEditIndependent: kind !== 'other' && kind !== 'module',
    },
    followingCalls,
  );
  if (!fix) return null;
  const { text, similarity } = fix;
  return { text, failedText: command.typed, session: call.session, change: describeChange(failure, text), similarity };
}

/** The fix whose `change` succeeded in the most sessions. Ties go to the most similar and shortest. */
export function findCommonFix(fixes: readonly FailureFix[]): ConfirmedFix | null {
  const confirmedFixes = [...Map.groupBy(fixes, ({ change }) => change).values()].flatMap((group) => {
    const sessionCount = new Set(group.map(({ session }) => session)).size;
    return group.map((fix) => ({ fix, sessionCount }));
  });
  const computeScore = ({ fix, sessionCount }: ConfirmedFix): number =>
    sessionCount + fix.similarity - fix.text.length / 200;
  return confirmedFixes.sort((left, right) => computeScore(right) - computeScore(left))[0] ?? null;
}

// If the same missing program or path now succeeds, something other than `command` fixed it.
function stillHasFault({ kind, commandPattern, command: failed }: CommandFailure, command: SimpleCommand): boolean {
  if (kind === 'path') return command.argv.includes(commandPattern.label) && command.argv[0] === failed.argv[0];
  const hasSamePrefix = command.typed.split(' ')[0] === failed.typed.split(' ')[0];
  return (kind === 'program' || kind === 'module') && hasSamePrefix && command.argv[0] === failed.argv[0];
}

function scoreCandidate(
  { call, kind, commandPattern, command: failed }: CommandFailure,
  { argv }: SimpleCommand,
): number {
  const overlap = measureOverlap(failed.argv, argv);
  const hasSameProgram = isSameProgram(failed.argv, argv);
  switch (kind) {
    case 'path':
      if (call.tool !== 'Bash' && isSpellingVariant(call.input, argv[0] ?? '')) return 1;
      return hasSameProgram && argv.some((word) => getBaseName(word) === getBaseName(commandPattern.label))
        ? 0.5 + overlap / 2
        : 0;
    case 'parent': {
      const name = getBaseName(failed.argv.find((word) => word.startsWith(commandPattern.label)) ?? '');
      const isRelocated = argv.some((word) => getBaseName(word) === name && !word.includes(commandPattern.label));
      return hasSameProgram && isRelocated ? 0.5 + overlap / 2 : 0;
    }
    case 'directory':
      return argv[0] === 'ls' && argv.some((word) => getBaseName(word) === getBaseName(commandPattern.label))
        ? 0.5 + overlap / 2
        : 0;
    case 'program':
    case 'module':
      if (isProbe(argv)) return 0;
      return getProgramName(argv[0]) === getProgramName(failed.argv[0]) || wrapsProgram(failed.argv, argv)
        ? 0.5 + overlap / 2
        : overlap;
    case 'glob':
      return argv.some((word) => word !== removeQuotes(word) && isFailedGlob(word, failed)) ? 0.5 + overlap / 2 : 0;
    case 'ignored':
      return hasSameHead(failed.argv, argv) && argv.some((word) => word.includes(getPatternSubject(commandPattern)))
        ? 1
        : 0;
    case 'syntax':
      return 0;
    default: {
      const isRenamed =
        kind === 'name' && !isProbe(argv) && !hasSameHead(failed.argv, argv) && isSiblingSubcommand(failed.argv, argv);
      return isRenamed ? 0.5 + overlap / 2 : measureSimilarity(failed.argv, argv);
    }
  }
}

/** Whether `argv` runs another subcommand of the same program, with a similar name, operand or purpose. */
function isSiblingSubcommand(failedArgv: readonly string[], argv: readonly string[]): boolean {
  if (getProgramName(argv[0]).split('-')[0] !== getProgramName(failedArgv[0])) return false;
  const [failedHead, head] = [getCommandHead(failedArgv), getCommandHead(argv)];
  const hasSamePrefix = head.length > 1 && failedHead.at(-1)?.slice(0, 3) === head.at(-1)?.slice(0, 3);
  return hasSamePrefix || sharesOperand(failedArgv, argv) || (isCheck(failedArgv) && isCheck(argv));
}

function isFailedGlob(word: string, failed: SimpleCommand): boolean {
  return /[*?[]/.test(word) && failed.argv.includes(removeQuotes(word));
}

function describeChange({ command }: CommandFailure, text: string): string {
  const [before, after] = [command.typed.split(' '), text.split(' ')];
  // Other flags or operands on a check usually mean that fewer tests ran.
  const isCheckCommand = isCheck(command.argv);
  const extractOptions = (argv: string[]): string[] =>
    argv
      .filter((word, index) => index === 0 || /^[A-Z_]+=/.test(word) || (!isCheckCommand && word.startsWith('-')))
      .map((word) => word.replace(/=.*/, ''));
  const change = [
    ...subtractWords(extractOptions(after), extractOptions(before)).map((option) => `+${option}`),
    ...subtractWords(extractOptions(before), extractOptions(after)),
  ];
  return (change.length > 0 || isCheckCommand ? change : subtractWords(before, after)).sort().join(' ');
}

function subtractWords(words: readonly string[], excludedWords: readonly string[]): string[] {
  return words.filter((word) => !excludedWords.includes(word));
}
