import { haveDifferentFacts } from './facts.ts';
import { tokenizeText } from './tokenize.ts';

// Words that any two sentences may share.
const COMMON_WORDS = new Set(
  tokenizeText(
    'about after again all also always any before but could does don each every first get here how if instead just let like make more must need never new no not now ok one other out project rather repo repository s same should some sure t than them they through up use using user want what where while why would yes der die das und nicht ist ein eine mit für bitte immer le la les de des du et un une pas pour el los las en que por con para',
  ),
);
const STEM_CHARS = 5;

/** Whether `content` and `text` share a content word, in any inflection. */
export function hasSharedStem(content: string, text: string): boolean {
  return countSharedStems(getStems(content), text) > 0;
}

/** Whether `existing` states everything in `text`. Biased to false: a correction must never count as a duplicate. */
export function isSubsumedBy(text: string, existing: string): boolean {
  const existingStems = getStems(existing);
  return [...getStems(text)].every((stem) => existingStems.has(stem)) && !haveDifferentFacts(text, existing);
}

export function countSharedStems(stems: ReadonlySet<string>, text: string): number {
  return [...getStems(text)].filter((stem) => stems.has(stem)).length;
}

/** Returns the content words of `text`, truncated to `STEM_CHARS` so that inflections compare equal. */
export function getStems(text: string): Set<string> {
  const contentWords = tokenizeText(text).filter((word) => !COMMON_WORDS.has(word) && !/^[a-z0-9]$/.test(word));
  return new Set(contentWords.map((word) => word.replace(/(?<=..)s$/, '').slice(0, STEM_CHARS)));
}
