import { memoizeResult } from '../base/memoize.ts';
import type { Matcher } from '../domain/matcher.ts';
import { convertGlobToRegex } from './glob.ts';
import { normalizeForPrefilter, type RequiredLiterals } from './prefilter.ts';

const NO_REQUIREMENT: RequiredLiterals = [[]];
const MAX_ALTERNATIVES = 32;
// Hooks read literals from the index, so they load no Unicode properties for these.
const getWordPattern = memoizeResult(() => /[\p{L}\p{N}]+/gu);
const getLetterPattern = memoizeResult(() => /^[\p{L}\p{N}]$/u);
const FLAGS = /\(\?[a-zA-Z-]*\)/;
const QUANTIFIER = /(?:[*+?]|\{\d+(?:,\d*)?\})\??/;
const TOKEN = new RegExp(
  [
    FLAGS,
    QUANTIFIER,
    /\((?:\?(?:[a-zA-Z-]*:|P?<\w+>))?/,
    /\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]/,
    /\\(?:[pPx]\{[^}]*\}|[pP].|x..|\d+|.)/,
    /./,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gsu',
);
const FLAGS_TOKEN = new RegExp(`^${FLAGS.source}$`);
const QUANTIFIER_TOKEN = new RegExp(`^${QUANTIFIER.source}$`);

/** Returns the words that a text must contain for a valid `matcher` to match. See `mayMatch`. */
export function extractRequiredLiterals(matcher: Matcher): RequiredLiterals {
  switch (matcher.kind) {
    case 'regex':
      return extractRegexLiterals(matcher.value.normalize());
    case 'path_glob':
      return extractRegexLiterals(convertGlobToRegex(matcher.value.normalize().trim()));
    default:
      return [matcher.value]
        .flat()
        .map((text) => (text.normalize().match(getWordPattern()) ?? []).map(normalizeForPrefilter));
  }
}

function extractRegexLiterals(pattern: string): RequiredLiterals {
  if (pattern.includes('\\Q')) return NO_REQUIREMENT;
  const tokens = (pattern.match(TOKEN) ?? []).filter((token) => !FLAGS_TOKEN.test(token));
  return parseAlternation(tokens.reverse());
}

/** Pops tokens from `stack` up to the end of the current group. */
function parseAlternation(stack: string[]): RequiredLiterals {
  const alternatives = parseSequence(stack);
  while (stack.pop() === '|') alternatives.push(...parseSequence(stack));
  return alternatives.some((literals) => literals.length === 0) ? NO_REQUIREMENT : alternatives;
}

function parseSequence(stack: string[]): RequiredLiterals {
  let alternatives: RequiredLiterals = [[]];
  let word = '';
  const addRequirement = (factor: RequiredLiterals): void => {
    if (factor.length > 1 && alternatives.length * factor.length > MAX_ALTERNATIVES) return;
    alternatives = alternatives.flatMap((left) => factor.map((right) => [...left, ...right]));
  };
  const flushWord = (): void => {
    if (word) addRequirement([[normalizeForPrefilter(word)]]);
    word = '';
  };
  while (!['|', ')', undefined].includes(stack.at(-1))) {
    const token = stack.pop() ?? '';
    const group = token.startsWith('(') ? parseAlternation(stack) : NO_REQUIREMENT;
    const quantifiers = popQuantifiers(stack);
    if (getLetterPattern().test(token) && quantifiers === '') word += token;
    else flushWord();
    if (quantifiers === '' || quantifiers === '+') addRequirement(group);
  }
  flushWord();
  return alternatives;
}

function popQuantifiers(stack: string[]): string {
  let quantifiers = '';
  while (QUANTIFIER_TOKEN.test(stack.at(-1) ?? '')) quantifiers += stack.pop();
  return quantifiers;
}
