// Excludes negations, which distinguish a rule from its opposite.
const STOP_WORDS = new Set(
  'a an and are as at be by can do for from has have i in into is it its me my of on or our please so that the their then there these this to us was we were when which will with you your'.split(
    ' ',
  ),
);
const UNSPACED = '\\p{Script=Han}\\p{Script=Hiragana}\\p{Script=Katakana}\\p{Script=Hangul}\\p{Script=Thai}ー';
// Unicode properties take milliseconds to load, which a hook on ASCII text need not spend.
const WORD_SOURCE = `([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`;
let wordPattern: RegExp | undefined;
const SUFFIXES = ['ing', 'ed', 'es', 'e', 's'];
const MIN_STEM_CHARS = 3;
const ASCII_WORD = /[a-z0-9]+/g;
const NOT_ASCII = /[\u0080-\uffff]/;

/** The content words of a text in any script, lower-cased and lightly stemmed, in order. */
export function tokenizeText(text: string): string[] {
  const words = NOT_ASCII.test(text) ? splitUnicodeWords(text) : (text.toLowerCase().match(ASCII_WORD) ?? []);
  return words.filter((word) => !STOP_WORDS.has(word)).map(stemWord);
}

function splitUnicodeWords(text: string): string[] {
  wordPattern ??= new RegExp(WORD_SOURCE, 'gu');
  const matches = text.normalize('NFKC').toLowerCase().matchAll(wordPattern);
  return [...matches].flatMap(([word, unspaced]) => (unspaced ? splitIntoBigrams(word) : [word]));
}

// Scripts without spaces between words are compared as overlapping character pairs.
function splitIntoBigrams(run: string): string[] {
  const characters = Array.from(run);
  if (characters.length === 1) return characters;
  return characters.slice(1).map((character, index) => `${characters[index]}${character}`);
}

function stemWord(word: string): string {
  if (word.length <= MIN_STEM_CHARS || word.endsWith('ss')) return word;
  const suffix = SUFFIXES.find((ending) => word.endsWith(ending) && word.length - ending.length >= MIN_STEM_CHARS);
  return suffix ? word.slice(0, -suffix.length) : word;
}
