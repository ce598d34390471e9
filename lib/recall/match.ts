import { buildPostings, scoreDocuments } from '../text/scoring.ts';
import { tokenizeTopic } from '../text/function-words.ts';
import type { MatchInput } from '../triggers/compile.ts';
import { normalizeForPrefilter, mayMatch } from '../triggers/prefilter.ts';
import type { IndexedLearning, IndexedMatcher } from './recall-index.ts';

export const MIN_SHARED_WORDS = 2;
const MIN_RELEVANCE = 0.18;

/**
 * Returns the first `limit` learnings whose matcher matches `input`. An error is tested only by matcher kinds that can
 * describe one. `compile.ts` is loaded only if some matcher passes the prefilter.
 */
export async function findMatches(
  learnings: readonly IndexedLearning[],
  getMatcher: (learning: IndexedLearning) => IndexedMatcher | null,
  input: MatchInput,
  limit: number,
): Promise<IndexedLearning[]> {
  const normalizedText = getPrefilterText(input);
  const matches: IndexedLearning[] = [];
  let compileModule: typeof import('../triggers/compile.ts') | undefined;
  for (const learning of learnings) {
    if (matches.length >= limit) break;
    const indexedMatcher = getMatcher(learning);
    if (!indexedMatcher || !mayMatch(indexedMatcher.literals, normalizedText)) continue;
    compileModule ??= await import('../triggers/compile.ts');
    try {
      if (compileModule.compileMistake(indexedMatcher.matcher, indexedMatcher.literals)(input)) matches.push(learning);
    } catch {
      // A matcher that does not compile must not suppress the other learnings.
    }
  }
  return matches;
}

export function getPrefilterText(input: MatchInput): string {
  return normalizeForPrefilter('text' in input ? input.text : `${input.input}\n${input.error ?? ''}`);
}

/** Returns the learnings that share enough keywords with `prompt`, by descending cosine similarity. */
export function findByKeywords(learnings: readonly IndexedLearning[], prompt: string): IndexedLearning[] {
  const promptTerms = new Set(tokenizeTopic(prompt));
  const documents = learnings.map(({ keywords }) => keywords.split(' '));
  const queryPostings = buildPostings(documents.map((terms) => terms.filter((term) => promptTerms.has(term))));
  // The index stores only rare terms as `keywords`, so each has weight 1.
  const sharedCounts = scoreDocuments(queryPostings.values(), () => 1);
  return learnings
    .flatMap((learning, index) => {
      const sharedCount = sharedCounts.get(index) ?? 0;
      const relevance = sharedCount / Math.sqrt((documents[index]?.length ?? 0) * promptTerms.size);
      return sharedCount >= MIN_SHARED_WORDS && relevance >= MIN_RELEVANCE ? [{ learning, relevance }] : [];
    })
    .sort((left, right) => right.relevance - left.relevance)
    .map(({ learning }) => learning);
}
