import { tokenizeText } from '../text/tokenize.ts';

// The first entry of each row is canonical. No other substitution is safe, because the word may be a name.
const SYNONYMS = [
  ['must', 'should', 'need to', 'needs to', 'have to', 'has to'],
  ['ensure', 'make sure', 'be sure'],
  ['every', 'each'],
  ['run', 'execute'],
  ['before', 'prior to'],
  ['folder', 'directory'],
  ['repo', 'repository'],
  ['config', 'configuration'],
  ['docs', 'documentation'],
  ['not', 'do not', "don't", 'don’t'],
];
const CANONICAL_BY_SYNONYM = new Map(SYNONYMS.flatMap(([first = '', ...rest]) => rest.map((word) => [word, first])));
const SYNONYM_PATTERN = new RegExp(
  `(?<!\\S)(?:${[...CANONICAL_BY_SYNONYM.keys()].join('|')})(?=[.,;:!]?(?:\\s|$))`,
  'gi',
);
// An "or", an operator or a single-letter name, as in "plan B". Both texts must have the same sequence of these.
const LOGIC_TOKEN = /(?<!\S)or(?!\S)|[<>=+&|%]+|(?<=\w)#|(?<= )[b-hj-z](?![\p{L}\p{N}])/gu;
const FILLER_WORDS = new Set(['', 'a', 'an', 'the', 'please', 'that']);
const SENTENCE_END = /(?<=[.!?;])\s+|(?<=[。！？])|\n+/;

export function splitSentences(text: string): string[] {
  return text.split(SENTENCE_END).filter((sentence) => sentence.trim() !== '');
}

export function normalizeSynonyms(text: string): string {
  return text.normalize().replace(SYNONYM_PATTERN, (word) => CANONICAL_BY_SYNONYM.get(word.toLowerCase()) ?? word);
}

/**
 * Whether `fullText` contains the tokens of `part` in order. Sentences may be reordered, and a clause may move to the
 * other end of its sentence. "From A to B" does not match "from B to A".
 */
export function preservesWordOrder(part: string, fullText: string): boolean {
  if (extractLogicTokens(part) !== extractLogicTokens(fullText)) return false;
  if (isSubsequence(tokenizeWithStopWords(part), tokenizeWithStopWords(fullText))) return true;
  const sentences = splitSentences(fullText).map(tokenizeWithStopWords);
  return splitSentences(part)
    .map(tokenizeWithStopWords)
    .every((needle) => needle.length === 0 || sentences.some((sentence) => isRotatedSubsequence(needle, sentence)));
}

function extractLogicTokens(text: string): string {
  return (text.toLowerCase().match(LOGIC_TOKEN) ?? []).join();
}

/** Retains the stop words that `tokenizeText` omits, so that "turn it on" is no subsequence of "turn it off". */
function tokenizeWithStopWords(text: string): string[] {
  return text.split(/\s+/).flatMap((chunk) => {
    const tokens = tokenizeText(chunk);
    const stopWord = chunk.toLowerCase().replace(/[^a-z]/g, '');
    return tokens.length > 0 || FILLER_WORDS.has(stopWord) ? tokens : stopWord;
  });
}

function isRotatedSubsequence(needle: string[], sentence: string[]): boolean {
  return sentence.some(
    (token, start) =>
      token === needle[0] && isSubsequence(needle, [...sentence.slice(start), ...sentence.slice(0, start)]),
  );
}

function isSubsequence(needle: string[], haystack: string[]): boolean {
  return haystack.reduce((index, token) => (token === needle[index] ? index + 1 : index), 0) === needle.length;
}
