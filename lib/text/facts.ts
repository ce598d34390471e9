import { createNegationPattern } from './negation.ts';
import { tokenizeText } from './tokenize.ts';

// Identifiers, paths and flags; numbers; and words with a capital that does not merely open a sentence.
const FACT =
  /(?<![\w-])--?[A-Za-z][\w-]*|[\w@$~]+(?:[_./:=-]+\w+)+|\w*\d\w*|\b[a-z]+[A-Z]\w*|\b[A-Z]{2,}\w*|(?<=[\p{L}\p{N},] )\p{Lu}[\p{L}\p{N}]+/gu;
const QUOTED = /`([^`\n]{1,80})`|"([^"\n]{2,80})"/g;
// Frequent in English and rare in other languages.
const ENGLISH_WORD = /\b(?:the|and|with|from|that|this|before|after|when|always|never|should|must|instead|every)\b/i;
const NUMBER_WORD = /\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|once|twice)\b/gi;
// Interchangeable words, which do not change the meaning of a learning.
const FILLER_WORDS = new Set(
  tokenizeText('always must should need just also remember note make sure ensure every all each any'),
);

/** Returns the tokens that a paraphrase of `text` must preserve. */
export function extractFacts(text: string): Set<string> {
  const quoted = [...text.matchAll(QUOTED)].flatMap((match) => (match[1] ?? match[2] ?? '').split(' '));
  return new Set([...(text.match(FACT) ?? []), ...quoted].filter((fact) => /\w/.test(fact)));
}

/** Facts of `before` that `after` no longer mentions. */
export function findLostFacts(before: string, after: string): string[] {
  const retainedFacts = extractFacts(after);
  const lowercaseTokens = new Set(after.toLowerCase().match(/[\p{L}\p{N}_]+(?:[./:=-]+[\p{L}\p{N}_]+)*/gu));
  // The case of a flag is part of its meaning.
  return [...extractFacts(before)].filter(
    (fact) => !retainedFacts.has(fact) && (fact.startsWith('-') || !lowercaseTokens.has(fact.toLowerCase())),
  );
}

/**
 * Whether `left` and `right` differ by a negation, a number or a name. A lowercase name is indistinguishable from
 * other words, so every substituted word counts as a name.
 */
export function haveDifferentFacts(left: string, right: string): boolean {
  return (
    formatNegatedWords(left) !== formatNegatedWords(right) ||
    formatNumbers(left) !== formatNumbers(right) ||
    findLostFacts(left, right).length + findLostFacts(right, left).length > 0 ||
    (hasWordMissingFrom(left, right) && hasWordMissingFrom(right, left)) ||
    mayAddNegation(left, right) ||
    mayAddNegation(right, left) ||
    hasSwappedWords(left, right)
  );
}

/** Joins the word after each negation: "pnpm, not npm" and "npm, not pnpm" have the same word set. */
function formatNegatedWords(text: string): string {
  const negatedClauses = text.split(createNegationPattern()).slice(1);
  return negatedClauses
    .map((rest) => `${tokenizeText(rest)[0]}`)
    .sort()
    .join();
}

/** `createNegationPattern` cannot list every language, so outside English any word that `text` adds to `other` may be a negation. */
function mayAddNegation(text: string, other: string): boolean {
  const isEnglish = ENGLISH_WORD.test(text.replace(QUOTED, ' ')) && !/(?![a-z])\p{L}/iu.test(text);
  return !isEnglish && hasWordMissingFrom(text, other);
}

function formatNumbers(text: string): string {
  return [...(text.match(/\d+/g) ?? []), ...(text.toLowerCase().match(NUMBER_WORD) ?? [])].join();
}

function hasWordMissingFrom(text: string, other: string): boolean {
  const otherWords = new Set(listSignificantWords(other));
  return listSignificantWords(text).some((word) => !otherWords.has(word));
}

/** "Prefer tabs over spaces" against "prefer spaces over tabs". */
function hasSwappedWords(left: string, right: string): boolean {
  const [first, second] = [listSignificantWords(left), listSignificantWords(right)];
  const differingIndexes = first.flatMap((word, index) => (word === second[index] ? [] : [index]));
  return (
    first.length === second.length &&
    differingIndexes.length === 2 &&
    (differingIndexes[1] ?? 0) - (differingIndexes[0] ?? 0) > 1
  );
}

function listSignificantWords(text: string): string[] {
  return tokenizeText(text.replace(createNegationPattern(), ' ')).filter((word) => !FILLER_WORDS.has(word));
}
