import { formatUtcDay } from '../../base/clock.ts';
import { deduplicateBy } from '../../base/collections.ts';
import type { Activity } from '../../domain/activity.ts';
import type { CandidateQuote } from '../../domain/candidate.ts';
import type { Quote } from '../../domain/quote.ts';
import { countSharedStems, getStems } from '../../text/stems.ts';
import { collapseWhitespace, truncateEnd } from '../../text/truncate.ts';

const MAX_PRECEDING_CALLS = 4;
const MAX_CALL_CHARS = 100;
const READ_ONLY_TOOLS = new Set(['Read', 'Grep', 'Glob']);
const ASSENT =
  /^\W*(?:y(?:es|eah|ep|up)?|ok(?:ay)?|sure|agreed?|lgtm|go(?: ahead| on)?|do it|apply|proceed|sounds good|ja|oui|s[ií]m?|да|好的?|是的?|はい|네)(?!\p{L})/iu;

/** The `limit` distinct quotes that best support `content`, oldest first. User-authored quotes take priority. */
export function selectBestQuotes(content: string, quotes: readonly CandidateQuote[], limit: number): CandidateQuote[] {
  const stems = getStems(content);
  const ranked = quotes
    .toReversed()
    .map((quote) => ({ quote, sharedStemCount: countSharedStems(stems, quote.text) }))
    .sort(
      (left, right) =>
        Number(right.quote.own_words) - Number(left.quote.own_words) || right.sharedStemCount - left.sharedStemCount,
    )
    .map(({ quote }) => quote);
  return deduplicateBy(ranked, ({ text }) => text)
    .slice(0, limit)
    .sort((left, right) => left.at.localeCompare(right.at));
}

export function serializeQuote({ at, own_words, before, text }: CandidateQuote): object {
  return { day: formatUtcDay(at), own_words, before, text };
}

/** The last commands and file changes before `quote`, from which the model can derive a trigger. */
export function listPrecedingCalls(quote: Quote, sessionActivity: readonly Activity[]): string[] {
  const calls = sessionActivity.flatMap((row) =>
    row.kind === 'call' && row.at <= quote.at && !READ_ONLY_TOOLS.has(row.tool)
      ? `${row.tool}: ${truncateEnd(collapseWhitespace(row.input), MAX_CALL_CHARS)}`
      : [],
  );
  return [...new Set(calls.toReversed())].slice(0, MAX_PRECEDING_CALLS).reverse();
}

/**
 * Converts `quote` to the form that a learning stores. An assent that adds no term of `content` to the agent's
 * message is not a user statement of `content`.
 */
export function toStoredQuote({ before, ...quote }: CandidateQuote, content: string): Quote {
  if (before === undefined || !ASSENT.test(quote.text)) return quote;
  const userStems = getStems(content).intersection(getStems(quote.text));
  return userStems.isSubsetOf(getStems(before)) ? { ...quote, own_words: false } : quote;
}
