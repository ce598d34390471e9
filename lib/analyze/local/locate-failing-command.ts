import { escapeRegex } from '../../triggers/matcher.ts';
import type { SimpleCommand } from '../../triggers/shell/commands.ts';
import type { CommandPattern } from './command-pattern.ts';
import { getCommandHead, isIncidental } from '../../evidence/programs.ts';
import type { ErrorMatch, ErrorPatternKind } from './error-patterns/error-pattern.ts';

/** The pattern of the mistake if `match` refers to `command`, else null. */
type CommandLocator = (command: SimpleCommand, match: ErrorMatch) => CommandPattern | null;

const MAX_PARENT_DIRECTORIES = 7;
/** Flags that are passed deliberately, to test error handling. */
const PLACEHOLDER_FLAG = /^(?:bad|bogus|invalid|unknown|non-?existent|no-such|nope|foo)(?:-(?:flag|option|arg))?$/;

export const COMMAND_LOCATORS: Record<ErrorPatternKind, CommandLocator> = {
  flag({ argv }, { subject }) {
    const name = subject.replace(/^-+/, '').replace(/=.*/, '');
    if (PLACEHOLDER_FLAG.test(name)) return null;
    // BSD tools stop at the second dash of a long option, and report only that dash.
    const flagRegex = name === '' ? '--\\w[\\w-]*' : `--?${escapeRegex(name)}`;
    const flag = argv
      .slice(1)
      .find((word) => new RegExp(`^${flagRegex}(?:=|$)`).test(word))
      ?.replace(/=.*/, '');
    if (!/^[a-z]$/i.test(name)) return flag ? createArgumentPattern(argv, `${escapeRegex(flag)}(?:=.*)?`, flag) : null;
    const clusterRegex = `-[a-zA-Z]*${name}\\S*`;
    return hasArgument(argv, clusterRegex) ? createArgumentPattern(argv, clusterRegex, `-${name}`) : null;
  },

  name({ argv }, { subject }) {
    const name = subject.replace(/\.\.\.?HEAD$/, '');
    const index = getCommandHead(argv).indexOf(name);
    if (index > 0) return createHeadPattern(argv.slice(0, index + 1));
    const pattern = `(?:.*[^\\w\\n/-])?${escapeRegex(name)}(?:[^\\w\\n/:-].*)?`;
    return hasArgument(argv, pattern) ? createArgumentPattern(argv, pattern, name) : null;
  },

  program: ({ argv }, { subject }) => (argv[0] === subject ? createHeadPattern([subject]) : null),
  module: ({ argv }) => createHeadPattern(getCommandHead(argv)),
  usage: ({ argv }) => createHeadPattern(getCommandHead(argv)),
  setup: ({ argv }) => createHeadPattern(getCommandHead(argv)),
  hook: ({ argv }) => (isIncidental(argv) || argv.length < 2 ? null : createHeadPattern(getCommandHead(argv))),

  // The same directory is named by relative and absolute paths, in several clones.
  directory({ argv }, { subject }) {
    if (!argv.includes(subject, argv.length > 1 ? 1 : 0) || /^[./~]*$/.test(subject)) return null;
    const path = subject
      .replace(/^\.\/|\/$/g, '')
      .split('/')
      .slice(-2)
      .join('/');
    const pattern = `(?:\\S*/)?${escapeRegex(path)}/?`;
    return argv.length === 1
      ? { head: [], argument: pattern, label: path }
      : createArgumentPattern(argv, pattern, path);
  },

  ignored({ argv }, { subject }) {
    const pattern = `(?:\\S*/)?${escapeRegex(subject)}(?:/\\S*)?`;
    return hasArgument(argv, pattern) ? createArgumentPattern(argv, pattern, subject) : null;
  },

  path({ argv }, { subject }) {
    const path = argv.findLast((word) => word === subject || (/^\w/.test(word) && subject.endsWith(`/${word}`)));
    if (!path || (path === argv[0] && argv.length > 1)) return null;
    return { head: null, argument: escapeRegex(path), label: path };
  },

  glob({ argv }, { subject }) {
    if (!argv.includes(subject)) return null;
    const flag = /^--?[\w-]+=/.exec(subject)?.[0];
    if (flag) return createHeadlessPattern(`${flag}[^\\s"']*[*?[]\\S*`, `${flag}*`);
    if (/\?\w+=/.test(subject)) return createHeadlessPattern(`[\\w/][\\w/:.{}%-]*\\?\\w+=\\S*`, '…?key=value');
    if (/^[^*?]*\[[\w,.-]+\][^*?]*$/.test(subject))
      return createHeadlessPattern(`[\\w./-]+\\[[\\w,.-]+\\][\\w./-]*`, '…[name]');
    return createHeadlessPattern(escapeRegex(subject), subject);
  },

  syntax({ argv }, { errorPattern: { argument } }) {
    if (!argument) return { head: null, argument: null, label: '' };
    return hasArgument(argv, argument.pattern) ? createHeadlessPattern(argument.pattern, argument.label) : null;
  },
};

export function createHeadPattern(head: string[]): CommandPattern {
  return { head, argument: null, label: head.join(' ') };
}

/** The ancestor directories of a missing path, outermost first. Any of them may be the wrong segment. */
export function listParentPatterns({ label }: CommandPattern): CommandPattern[] {
  const parts = label.split('/').slice(0, -1).slice(0, MAX_PARENT_DIRECTORIES);
  const directories = parts.map((_part, index) => `${parts.slice(0, index + 1).join('/')}/`);
  return directories
    .filter((path) => /\w/.test(path))
    .map((path) => createHeadlessPattern(`${escapeRegex(path)}\\S*`, path));
}

function createArgumentPattern(argv: readonly string[], argument: string, label: string): CommandPattern {
  const fullHead = getCommandHead(argv);
  const head = fullHead.includes(label, 1) ? fullHead.slice(0, fullHead.indexOf(label, 1)) : fullHead;
  return { head, argument, label: `${head.join(' ')} ${label}` };
}

function createHeadlessPattern(argument: string, label: string): CommandPattern {
  return { head: null, argument, label };
}

function hasArgument(argv: readonly string[], pattern: string): boolean {
  const regex = new RegExp(`^${pattern}$`);
  return argv.slice(1).some((word) => regex.test(word.slice(0, 2000)));
}
