import type { Matcher } from '../../domain/matcher.ts';
import { escapeRegex } from '../../triggers/matcher.ts';

/** A set of commands with a common head or argument. */
export interface CommandPattern {
  /** The program and its subcommands. Null for any command; empty for a file tool, whose input is only a path. */
  head: string[] | null;
  /** An RE2 pattern for one complete argument. */
  argument: string | null;
  label: string;
}

/** Matches only at the start of a call's command line. */
export const LINE_START = '^\\$ ';
export const CASE_SENSITIVE_FLAG = '(?-i)';
const ANY_ARGUMENTS = '(?: .*)?';
const NON_FLAG_ARGUMENTS = '(?: [^ \\n-]\\S*)*';

/** The last word of `label`: the argument, or else the end of the head. */
export function getPatternSubject({ label }: CommandPattern): string {
  return label.split(' ').at(-1) ?? '';
}

/** A regex for the commands with `head` and `argument`. With `excludeFlags`, only those with no other flag. */
export function buildCommandRegex({ head, argument }: Omit<CommandPattern, 'label'>, excludeFlags = false): string {
  const otherArguments = excludeFlags ? NON_FLAG_ARGUMENTS : ANY_ARGUMENTS;
  if (head === null) return argument ? `(?:^| )${argument}${ANY_ARGUMENTS}$` : '';
  if (head.length === 0) return `^${argument}$`;
  return `^${escapeRegex(head.join(' '))}${argument ? `${otherArguments} ${argument}` : ''}${otherArguments}$`;
}

/** A regex for the commands that contain all of `args`, in order, after `head`. */
export function buildArgumentsRegex(head: readonly string[], args: readonly string[]): string {
  const argumentRegexes = args.map((argument) => `${ANY_ARGUMENTS} ${escapeRegex(argument)}`);
  return `^${escapeRegex(head.join(' '))}${argumentRegexes.join('')}${ANY_ARGUMENTS}$`;
}

/** Regexes for lines that start with `commandPattern`, and so lack the required `cd`, `source` or variable. */
export function buildMissingSetupRegexes(commandPattern: Omit<CommandPattern, 'label'>): string[] {
  return [`(?:cd \\S+ && )?`, ''].map(
    (prefix) => `${LINE_START}${prefix}${buildCommandRegex(commandPattern).slice(1)}`,
  );
}

/** The matcher is case-sensitive, since `-d` and `-D` are different flags. */
export function createCommandMatcher(pattern: string): Matcher {
  return { kind: 'regex', value: `${CASE_SENSITIVE_FLAG}${pattern}` };
}

/** Matches `commandPattern` followed by `errorPattern`, as `formatFailureText` joins them. */
export function createFailureMatcher(commandPattern: CommandPattern, errorPattern: string): Matcher {
  return createCommandMatcher(`${buildCommandRegex(commandPattern)}\\n=> .*(?i:${errorPattern})`);
}
