import { deduplicateBy } from '../base/collections.ts';
import type { Evidence } from '../domain/evidence.ts';
import { MAX_QUOTE_CHARS } from '../domain/limits.ts';
import { type Quote, createQuotes } from '../domain/quote.ts';
import { truncateEnd } from '../text/truncate.ts';
import { hasSharedStem, getStems, countSharedStems } from '../text/stems.ts';

/**
 * Returns the `quotes` that share a stem with `content`; others count neither as a session nor as a user statement. If
 * none does, the last session's quotes are retained, for user review or for a later occurrence to extend.
 */
export function filterSupportingQuotes(content: string, quotes: readonly Quote[]): Quote[] {
  const related = quotes.filter((quote) => hasSharedStem(content, quote.text));
  if (related.length > 0) return related;
  const lastSessionQuotes = quotes.filter((quote) => quote.session === quotes.at(-1)?.session);
  return lastSessionQuotes.map((quote) => ({ ...quote, own_words: false }));
}

/** Quotes `evidence`. Above `MAX_QUOTE_CHARS`, selects the passage that shares the most stems with `content`. */
export function extractRelevantQuotes(content: string, evidence: Evidence): Quote[] {
  const { text } = evidence;
  if (text.length <= MAX_QUOTE_CHARS) return createQuotes(evidence);
  const contentStems = getStems(content);
  const startOffsets = [0, ...[...text.matchAll(/[.!?]\s+|[\n。]/g)].map((end) => end.index + end[0].length)];
  const passages = deduplicateBy(startOffsets, (start) => Math.floor(start / 100))
    .map((start) => truncateEnd((start > 0 ? '…' : '') + text.slice(start), MAX_QUOTE_CHARS))
    .map((passage) => ({ passage, sharedStemCount: countSharedStems(contentStems, passage) }));
  const [bestMatch] = passages.sort((left, right) => right.sharedStemCount - left.sharedStemCount);
  return createQuotes(bestMatch?.sharedStemCount ? { ...evidence, text: bestMatch.passage } : evidence);
}
