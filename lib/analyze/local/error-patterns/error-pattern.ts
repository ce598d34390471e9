import { escapeRegex } from '../../../triggers/matcher.ts';

export type FailureKind =
  | 'flag'
  | 'name'
  | 'program'
  | 'module'
  | 'directory'
  | 'path'
  | 'parent'
  | 'ignored'
  | 'glob'
  | 'syntax'
  | 'usage'
  | 'setup'
  | 'hook'
  | 'other';

/** The kinds that an error message alone can identify. */
export type ErrorPatternKind = Exclude<FailureKind, 'parent' | 'other'>;

export interface ErrorPattern {
  kind: ErrorPatternKind;
  /** Error message templates. `§` captures the subject, and `…` matches any one word. */
  templates: string[];
  /** The commands that can have this error. */
  commandRegex?: RegExp;
  /** Must match the call's input, so that output which only quotes the error is not diagnosed. */
  inputRegex?: RegExp;
  /** For `syntax`: the RE2 pattern and the display label of the invalid argument. */
  argument?: { pattern: string; label: string };
  /** Static advice, independent of the agent's later calls. */
  advice?: string;
}

export interface ErrorMatch {
  errorPattern: ErrorPattern;
  subject: string;
  /** The template with its subject: the only part of the error that is stored. */
  signature: string;
  /** The longest literal part of the template. */
  keyword: string;
}

const QUOTES = '"\'`‘’“”';
const SUBJECT = `[${QUOTES}]?([^\\s${QUOTES}]{1,200})[${QUOTES}]?`;

/** Returns a function that finds the matches of `errorPatterns` in an error, in list order. */
export function createErrorMatcher(errorPatterns: readonly ErrorPattern[]): (error: string) => ErrorMatch[] {
  const matchers = errorPatterns.flatMap((errorPattern) =>
    errorPattern.templates.map((template) => compileTemplate(errorPattern, template)),
  );
  return (error) => {
    const lowercaseError = error.toLowerCase();
    return matchers.flatMap(({ keyword, findMatches }) => (lowercaseError.includes(keyword) ? findMatches(error) : []));
  };
}

function compileTemplate(
  errorPattern: ErrorPattern,
  template: string,
): { keyword: string; findMatches: (error: string) => ErrorMatch[] } {
  const parts = template.split(/[§…]/).map((part) => part.replace(/^[^a-z]+|[^a-z]+$/gi, '').toLowerCase());
  const keyword = parts.reduce((longest, part) => (part.length > longest.length ? part : longest));
  const source = escapeRegex(template).replaceAll(' ', '\\s+').replaceAll('…', '\\S{1,200}');
  const pattern = new RegExp(source.replace('§', SUBJECT), 'gi');
  const findMatches = (error: string): ErrorMatch[] =>
    [...error.matchAll(pattern)].map(([, capture = '']) => {
      const subject = capture.replace(/(?<=[^.])[:.,;]+$/, '');
      return { errorPattern, subject, keyword, signature: template.replace('§', () => subject) };
    });
  return { keyword, findMatches };
}
