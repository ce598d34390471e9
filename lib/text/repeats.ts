import { computeSimilarity } from './similarity.ts';
import { isSubsumedBy } from './stems.ts';

const MIN_DUPLICATE_SIMILARITY = 0.5;

/** Whether `text` is mostly the same words as `existing`, and adds nothing to it. */
export function repeatsText(text: string, existing: string): boolean {
  return (
    text === existing || (computeSimilarity(text, existing) >= MIN_DUPLICATE_SIMILARITY && isSubsumedBy(text, existing))
  );
}
