import { stripVTControlCharacters } from 'node:util';
import { deduplicateBy } from '../../base/collections.ts';
import type { CallActivity } from '../../domain/activity.ts';
import type { Matcher } from '../../domain/matcher.ts';
import { reportsRepositoryState } from '../../evidence/error-text.ts';
import { isGuardRefusal } from '../../evidence/guard-refusal.ts';
import { getCommands } from '../../evidence/fixes.ts';
import { escapeRegex } from '../../triggers/matcher.ts';
import type { SimpleCommand } from '../../triggers/shell/commands.ts';
import { COMMAND_LOCATORS, listParentPatterns, createHeadPattern } from './locate-failing-command.ts';
import { extractErrorLine } from './error-line.ts';
import { type CommandPattern, createFailureMatcher, getPatternSubject } from './command-pattern.ts';
import { getCommandHead, isIncidental } from '../../evidence/programs.ts';
import { MISSING_PATH_KEYWORD, NAME_ERROR_PATTERNS } from './error-patterns/names.ts';
import { SETUP_ERROR_PATTERNS } from './error-patterns/setup.ts';
import { SHELL_ERROR_PATTERNS } from './error-patterns/shell.ts';
import { type FailureKind, type ErrorMatch, createErrorMatcher } from './error-patterns/error-pattern.ts';
import { USAGE_ERROR_PATTERNS } from './error-patterns/usage.ts';

/** One diagnosed cause of one failed call. */
export interface CommandFailure {
  call: CallActivity;
  command: SimpleCommand;
  kind: FailureKind;
  commandPattern: CommandPattern;
  signature: string;
  advice: string | null;
  /** Matches this failure, in the wording of its error. */
  mistake: Matcher;
}

const matchErrors = createErrorMatcher([
  ...SHELL_ERROR_PATTERNS,
  ...USAGE_ERROR_PATTERNS,
  ...SETUP_ERROR_PATTERNS,
  ...NAME_ERROR_PATTERNS,
]);
const HOOK_REASON = /(?:hook error|blocked by hook):[\s-]*(?:\[.*?\]:)?(.*)/s;
const MAX_CANDIDATE_COMMANDS = 8;

/** The failures of `call`, each with its command. Empty for a success or an ordinary red check. */
export function diagnoseCall(call: CallActivity): CommandFailure[] {
  if (!call.error || isGuardRefusal(call.error)) return [];
  const error = stripVTControlCharacters(call.error);
  const failures: CommandFailure[] = [];
  const diagnosedSubjects = new Set<string>();
  for (const match of matchErrors(error)) {
    if (reportsRepositoryState(match.signature)) continue;
    // Templates overlap, and the first one that locates its command is the most specific.
    const locatedFailures = diagnosedSubjects.has(match.subject) ? [] : locateFailures(call, error, match);
    if (locatedFailures.length > 0) diagnosedSubjects.add(match.subject);
    failures.push(...locatedFailures);
  }
  return deduplicateBy(
    failures.length > 0 ? failures : diagnoseUnknownError(call, error),
    (failure) => failure.mistake.value,
  );
}

function locateFailures(call: CallActivity, error: string, errorMatch: ErrorMatch): CommandFailure[] {
  const { kind, commandRegex, advice = null } = errorMatch.errorPattern;
  const isShell = call.tool === 'Bash';
  if (!isShell && kind !== 'directory' && kind !== 'path') return [];
  if ((kind === 'hook' && call.outcome === 'ok') || errorMatch.errorPattern.inputRegex?.test(call.input) === false)
    return [];
  const match = isShell ? errorMatch : { ...errorMatch, subject: call.input };
  const reason = kind === 'hook' ? extractErrorLine(HOOK_REASON.exec(error)?.[1] ?? '') : null;
  const candidates = getCommands(call).flatMap((command) => {
    const commandPattern = (commandRegex?.test(command.text) ?? true) ? COMMAND_LOCATORS[kind](command, match) : null;
    if (!commandPattern) return [];
    const mistake = createFailureMatcher(
      commandPattern,
      reason?.pattern ?? buildErrorRegex(errorMatch, commandPattern),
    );
    const details = reason
      ? { signature: reason.signature, advice: null }
      : { signature: errorMatch.signature, advice };
    const label = (kind === 'flag' && labelWrappedFlag(command, commandPattern, error)) || commandPattern.label;
    return [{ call, command, kind, commandPattern: { ...commandPattern, label }, mistake, ...details }];
  });
  // A hook does not report which command it rejected; other rejections disambiguate it.
  if (kind === 'hook') return candidates.slice(0, MAX_CANDIDATE_COMMANDS);
  const countMentionedWords = ({ command }: CommandFailure): number =>
    getCommandHead(command.argv).filter((word) => error.includes(word)).length;
  // An `&&` chain stops at its first missing path. Among wrappers, the last command is the innermost one.
  const orderedCandidates = kind === 'flag' || kind === 'name' ? candidates.toReversed() : candidates;
  const [failure] = orderedCandidates.sort((left, right) => countMentionedWords(right) - countMentionedWords(left));
  return failure ? [failure, ...(kind === 'path' ? listParentFailures(failure) : [])] : [];
}

/** `cat -A` for `logrun exec cat -A`, if `error` shows that an argument is the program that rejected the flag. */
function labelWrappedFlag({ argv }: SimpleCommand, commandPattern: CommandPattern, error: string): string | null {
  const reportingPrograms = new Set(error.split('\n').map((line) => line.split(': ', 1)[0]));
  const programIndex = argv.findIndex((argument) => reportingPrograms.has(argument));
  if (programIndex < 1) return null;
  return `${getCommandHead(argv.slice(programIndex)).join(' ')} ${getPatternSubject(commandPattern)}`;
}

function listParentFailures(failure: CommandFailure): CommandFailure[] {
  return listParentPatterns(failure.commandPattern).map((commandPattern) => ({
    ...failure,
    kind: 'parent',
    commandPattern,
    mistake: createFailureMatcher(commandPattern, MISSING_PATH_KEYWORD),
  }));
}

function buildErrorRegex({ errorPattern, subject, keyword }: ErrorMatch, commandPattern: CommandPattern): string {
  if (errorPattern.kind === 'path') return MISSING_PATH_KEYWORD;
  const [keywordRegex, subjectRegex] = [escapeRegex(keyword), escapeRegex(subject)];
  const includesSubject =
    errorPattern.kind === 'program' || errorPattern.kind === 'module' || (subject && !commandPattern.label);
  return includesSubject
    ? `${keywordRegex}\\W+${subjectRegex}(?:\\W|$)|${subjectRegex}\\W+${keywordRegex}`
    : keywordRegex;
}

/** For an error that no `ErrorPattern` matches. It becomes a learning only if the same change fixed it twice. */
function diagnoseUnknownError(call: CallActivity, error: string): CommandFailure[] {
  const line = call.tool === 'Bash' && call.outcome === 'failed' ? extractErrorLine(error) : null;
  if (!line) return [];
  const candidates = getCommands(call).filter(({ argv }) => !isIncidental(argv));
  return candidates.slice(0, MAX_CANDIDATE_COMMANDS).map((command) => {
    const commandPattern = createHeadPattern(getCommandHead(command.argv));
    const mistake = createFailureMatcher(commandPattern, line.pattern);
    return { call, command, kind: 'other', commandPattern, signature: line.signature, advice: null, mistake };
  });
}
