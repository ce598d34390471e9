import { RE2JS } from 're2js';
import { memoizeResult } from '../base/memoize.ts';
import type { Matcher } from '../domain/matcher.ts';
import { collapseWhitespace } from '../text/truncate.ts';
import { convertGlobToRegex } from './glob.ts';

export type TextPredicate = (text: string) => boolean;

export const MAX_TEXT_CHARS = 20_000;
const MAX_PATTERN_CHARS = 300;
const MAX_PHRASES = 50;
// `x{1000}` is short to write, and costs a thousand steps for each character that it reads.
const MAX_PROGRAM_STEPS = 1000;

// These scripts have no spaces between words, so their letters neither require nor prevent a word boundary.
const UNSPACED = '[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー]';
const LETTER = `(?!${UNSPACED})[\\p{L}\\p{M}\\p{N}_]`;
// Unicode properties take milliseconds to load, and most matches in a hook do not need them.
const getLetterEndPattern = memoizeResult(() => new RegExp(`${LETTER}$`, 'u'));
const getLetterStartPattern = memoizeResult(() => new RegExp(`^${LETTER}`, 'u'));
const getUnspacedPattern = memoizeResult(() => new RegExp(UNSPACED, 'u'));
const STARTS_WITH_SEPARATOR = /^(?:\s|$)/;
const ENDS_IN_SEPARATOR = /(?:^|\s)$/;
const INFLECTION = /^(?:e?s|e?d|ing)/;

const UNRELATED_TEXTS = [
  'ls -la',
  'git status',
  'cargo build --release',
  'src/app/main.py',
  'docs/README.md',
  'Please fix the bug and tell me what you did.',
  'Why is this page so slow for the new users?',
  'Kannst du das bitte noch einmal prüfen?',
  'この関数を直してください',
];
const MAX_UNRELATED_MATCHES = 2;
const STOP_WORD = /^(?:the|and|for|you|this|that|with|not|are|can|please)$/i;

/** Returns the reason why `matcher` is invalid, or null if it is valid. */
export function validateMatcher(matcher: Matcher): string | null {
  const values = [matcher.value].flat().map(collapseWhitespace);
  if (values.length > MAX_PHRASES) return `it has ${values.length} phrases (expected at most ${MAX_PHRASES})`;
  const longValue = values.find((value) => value.length > MAX_PATTERN_CHARS);
  if (longValue) return `it is over ${MAX_PATTERN_CHARS} characters (got ${longValue.length})`;
  if (values.length === 0) return 'it is too short (expected at least 1 phrase, got 0)';
  for (const value of values) {
    const [minLength, length] = [getMinLength(matcher.kind, value), countLiteralChars(matcher.kind, value)];
    if (length < minLength) return `it is too short (expected at least ${minLength} literal characters, got ${length})`;
  }
  try {
    const predicate = compileMatcher(matcher);
    if (predicate('')) return 'it matches the empty text';
    const isTooBroad = UNRELATED_TEXTS.filter(predicate).length > MAX_UNRELATED_MATCHES;
    return isTooBroad || values.some((value) => STOP_WORD.test(value)) ? 'it matches nearly anything' : null;
  } catch (error) {
    if (error instanceof RangeError) return error.message;
    return `the ${matcher.kind === 'regex' ? 'regex' : 'glob'} does not compile (RE2 has no lookaround or backreferences)`;
  }
}

/** Returns a linear-time predicate on plain text. `compile.ts` selects the texts of a call that it receives. */
export function compileMatcher(matcher: Matcher): TextPredicate {
  const predicate = createPredicate(matcher);
  return (text) => predicate(text.slice(0, MAX_TEXT_CHARS).normalize());
}

/** Whether `command` starts with `prefix`, followed by an argument boundary. */
export function hasCommandPrefix(command: string, prefix: string): boolean {
  return command.startsWith(prefix) && isArgumentEnd(prefix, command.slice(prefix.length, prefix.length + 2));
}

/** A regex that matches `text` and nothing else, in RE2 and in JavaScript. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function getMinLength(kind: Matcher['kind'], value: string): number {
  return kind === 'path_glob' || kind === 'command_prefix' || getUnspacedPattern().test(value) ? 2 : 3;
}

function countLiteralChars(kind: Matcher['kind'], value: string): number {
  return (kind === 'path_glob' ? value.replace(/\[[^\]]*\]|[*?/{},]/g, '') : value).length;
}

function createPredicate(matcher: Matcher): TextPredicate {
  switch (matcher.kind) {
    case 'regex':
      return compileLinearRegex(matcher.value.normalize(), RE2JS.CASE_INSENSITIVE | RE2JS.MULTILINE);
    case 'path_glob':
      return compileLinearRegex(convertGlobToRegex(matcher.value.normalize().trim()), 0);
    case 'command_prefix': {
      const prefix = collapseWhitespace(matcher.value.normalize());
      const isAtBoundary: BoundaryPredicate = (before, after) =>
        !before.endsWith('-') && isWordStart(prefix, before) && isArgumentEnd(prefix, after);
      return (text) => containsAtBoundary(prefix, collapseWhitespace(text), isAtBoundary);
    }
    case 'phrase_set': {
      const phrases = matcher.value.map((phrase) => normalizePhrase(phrase.normalize()));
      return (text) => {
        const normalizedText = normalizePhrase(text);
        return phrases.some((phrase) =>
          containsAtBoundary(phrase, normalizedText, createPhraseBoundaryPredicate(phrase)),
        );
      };
    }
  }
}

function compileLinearRegex(source: string, flags: number): TextPredicate {
  const pattern = RE2JS.compile(source, flags);
  const stepCount = pattern.programSize();
  if (stepCount > MAX_PROGRAM_STEPS)
    throw new RangeError(
      `it repeats too much (expected at most ${MAX_PROGRAM_STEPS} RE2 instructions, got ${stepCount})`,
    );
  return (text) => pattern.test(text);
}

type BoundaryPredicate = (before: string, after: string) => boolean;

function containsAtBoundary(needle: string, text: string, isAtBoundary: BoundaryPredicate): boolean {
  for (let index = text.indexOf(needle); index >= 0 && index < text.length; index = text.indexOf(needle, index + 1)) {
    const end = index + needle.length;
    if (isAtBoundary(text.slice(Math.max(0, index - 2), index), text.slice(end, end + 5))) return true;
  }
  return false;
}

function normalizePhrase(text: string): string {
  return collapseWhitespace(text).toLowerCase().replaceAll('’', "'");
}

function createPhraseBoundaryPredicate(phrase: string): BoundaryPredicate {
  return (before, after) =>
    isWordStart(phrase, before) && (isWordEnd(phrase, after) || isWordEnd(phrase, after.replace(INFLECTION, '')));
}

function isWordStart(needle: string, before: string): boolean {
  return (
    ENDS_IN_SEPARATOR.test(before) || !(getLetterStartPattern().test(needle) && getLetterEndPattern().test(before))
  );
}

function isWordEnd(needle: string, after: string): boolean {
  return (
    STARTS_WITH_SEPARATOR.test(after) || !(getLetterEndPattern().test(needle) && getLetterStartPattern().test(after))
  );
}

// `--force-with-lease` is not `--force`.
function isArgumentEnd(prefix: string, after: string): boolean {
  return isWordEnd(prefix, after.replace(/^-/, '_'));
}
