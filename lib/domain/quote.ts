import * as z from 'zod';
import { deduplicateBy } from '../base/collections.ts';
import { truncateMiddle } from '../text/truncate.ts';
import type { Config } from './config.ts';
import { type Evidence, evidenceKindSchema, occurrenceSchema } from './evidence.ts';
import { MAX_QUOTE_CHARS, MAX_QUOTES_PER_LEARNING } from './limits.ts';
import { projectSchema } from './primitives.ts';

export const quoteSchema = z.object({
  ...occurrenceSchema.shape,
  kind: evidenceKindSchema,
  project: projectSchema,
  own_words: z.boolean(),
  text: z.string(),
});
/** One occurrence, copied from the evidence by code, so that it outlives the queue and the transcript. */
export type Quote = z.infer<typeof quoteSchema>;

export function createQuotes({ sightings, kind, project, own_words, text }: Evidence): Quote[] {
  const excerpt = truncateMiddle(text, MAX_QUOTE_CHARS);
  return sightings.map((occurrence) => ({ ...occurrence, kind, project, own_words, text: excerpt }));
}

export function countSessions(quotes: readonly Quote[]): number {
  return new Set(quotes.map((quote) => quote.session)).size;
}

/** Whether the quotes come from enough sessions and projects for a `_global` learning. */
export function hasGlobalSupport(quotes: readonly Quote[], config: Config): boolean {
  const projects = new Set(quotes.map(({ project }) => project));
  return projects.size >= config.promotion_min_slugs && countSessions(quotes) >= config.promotion_min_sessions;
}

export function hasUserAuthoredQuote(quotes: readonly Quote[]): boolean {
  return quotes.some((quote) => quote.own_words);
}

/** The distinct quotes, oldest first. Above `MAX_QUOTES_PER_LEARNING`, the oldest and newest sessions take priority. */
export function mergeQuotes(...lists: (readonly Quote[])[]): Quote[] {
  const quotes = deduplicateBy(lists.flat(), (quote) => `${quote.kind} ${quote.record}`).sort(compareByTime);
  if (quotes.length <= MAX_QUOTES_PER_LEARNING) return quotes;
  const userAuthoredFirst = quotes.toSorted((left, right) => Number(right.own_words) - Number(left.own_words));
  const perSession = deduplicateBy(userAuthoredFirst, (quote) => quote.session).sort(compareByTime);
  const half = MAX_QUOTES_PER_LEARNING / 2;
  // Evicting the only quote from another branch or package would narrow the learning's scope.
  const [first] = quotes;
  const outliers = (['branch', 'package'] as const).flatMap(
    (key) => quotes.find((quote) => quote[key] !== first?.[key]) ?? [],
  );
  const boundaries = outliers.length > 0 ? [...quotes.slice(0, 1), ...outliers, ...quotes.slice(-1)] : [];
  const retained = new Set([
    ...boundaries,
    ...perSession.slice(0, half),
    ...perSession.slice(-half),
    ...userAuthoredFirst,
  ]);
  return [...retained].slice(0, MAX_QUOTES_PER_LEARNING).sort(compareByTime);
}

function compareByTime(left: Quote, right: Quote): number {
  return Date.parse(left.at) - Date.parse(right.at);
}
