import { buildAlternation } from './alternation.ts';

// What follows a program's name and its colon.
const PROGRAM_ERRORS = [
  /(?:\d+:| line \d+:| \d+:)? (?:[^\n]{0,200}: )?(?:command not found|not found|No such file or directory|Permission denied|Operation not permitted|Is a directory|unknown primary|illegal line count|unrecognized file type)/,
  /(?:\w+:)?\d*:? (?:no matches found|no such file|bad substitution|parse error|read-only variable|(?:unrecognized|illegal|invalid|unknown) (?:option|flag|command)|No module named|error:)/,
];
const FAILURE_PREFIXES = [
  / ?(?:fatal:|error(?:\[\w+\])?:|Error:|ERROR:|panic:|npm (?:ERR!|error)|ERR_PNPM|ELIFECYCLE|Traceback \(most|[A-Z]\w{2,40}Error(?: \[\w+\])?:)/,
  /(?:[Uu]nknown (?:flag|option|command|shorthand|JSON field)|flag provided but not defined|GraphQL:|make: \*\*\*|\*\* \(\w+\)|FAIL\b|FAILED |--- FAIL)/,
  /(?:fish: |mise ERROR| ERROR +Unknown option|The following paths are ignored by|no such service|go: cannot find main module|accepts at most \d)/,
];
/** Matches a line of output that is certainly an error, whatever the command's exit status. */
export const HIDDEN_FAILURE = new RegExp(
  `^(?:[^\\s:]{1,80}:${buildAlternation(PROGRAM_ERRORS)}|${buildAlternation(FAILURE_PREFIXES)})`,
  'm',
);
