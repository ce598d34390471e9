import type { Matcher } from '../../domain/matcher.ts';
import { PROJECT_RUNNER } from '../../evidence/safe-commands.ts';
import { validateMatcher } from '../../triggers/matcher.ts';
import { buildCommandRegex, CASE_SENSITIVE_FLAG } from './command-pattern.ts';
import type { CommandFailure } from './diagnose.ts';
import type { FailureKind } from './error-patterns/error-pattern.ts';

/** The command pattern alone identifies these causes, however a program or shell words its error. */
const WORDING_INDEPENDENT_KINDS = new Set<FailureKind>(['name', 'program', 'directory', 'glob']);
const PATTERN_SEPARATOR = new RegExp(`\\|(?=${RegExp.escape(CASE_SENSITIVE_FLAG)})`);

const causeKeys = new WeakMap<CommandFailure, string>();

/** Failures with equal keys are one mistake. */
export function getCauseKey(failure: CommandFailure): string {
  return causeKeys.getOrInsertComputed(failure, buildCauseKey);
}

/** `explainsFailure` is false for failures with different keys. */
export function getComparisonKey(failure: CommandFailure): string {
  return isPathFailure(failure) ? 'path' : getCauseKey(failure);
}

function buildCauseKey({ kind, commandPattern, mistake }: CommandFailure): string {
  if (kind === 'flag') return `flag ${commandPattern.label.replace(PROJECT_RUNNER, '')}`;
  return WORDING_INDEPENDENT_KINDS.has(kind) ? `${kind} ${buildCommandRegex(commandPattern)}` : String(mistake.value);
}

/** Whether a learning about `known` also explains `other`. A missing directory explains the missing paths below it. */
export function explainsFailure(known: CommandFailure, other: CommandFailure): boolean {
  if (getCauseKey(known) === getCauseKey(other)) return true;
  if (!isPathFailure(known) || !isPathFailure(other)) return false;
  return isAncestorPath(known, other) || (other.kind === 'path' && isAncestorPath(other, known));
}

/** Matches each wording of `failures`, as far as the size limit of a matcher allows. */
export function buildMistakeMatcher(failures: readonly [CommandFailure, ...CommandFailure[]]): Matcher {
  const [, ...otherPatterns] = new Set(failures.map(({ mistake }) => String(mistake.value)));
  return otherPatterns.reduce((matcher, pattern) => {
    const union: Matcher = { kind: 'regex', value: `${String(matcher.value)}|${pattern}` };
    return validateMatcher(union) === null ? union : matcher;
  }, failures[0].mistake);
}

/** The patterns of the single failures from which `buildMistakeMatcher` built `matcher`. */
export function splitMistakeMatcher({ value }: Matcher): string[] {
  return String(value).split(PATTERN_SEPARATOR);
}

export function isPathFailure({ kind }: CommandFailure): boolean {
  return kind === 'path' || kind === 'parent';
}

function isAncestorPath(ancestor: CommandFailure, descendant: CommandFailure): boolean {
  const [directory, path] = [ancestor.commandPattern.label, descendant.commandPattern.label];
  return (directory.endsWith('/') || path[directory.length] === '/') && path.startsWith(directory);
}
