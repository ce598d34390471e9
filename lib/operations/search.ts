import type { Config } from '../domain/config.ts';
import type { Context } from '../domain/context.ts';
import type { Learning, LearningType } from '../domain/learning.ts';
import { appliesToProject } from '../domain/scope.ts';
import { listAllLearnings, type LearningSummary, summarizeLearning } from '../learnings/listing.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { computeSearchWeight, scoreDocuments } from '../text/scoring.ts';
import { tokenizeText } from '../text/tokenize.ts';

const MIN_PROVENANCE_QUERY_CHARS = 3;

export interface LearningFilter {
  /** Selects the learnings of this project and of `_global`. */
  project?: string | undefined;
  type?: LearningType | undefined;
  /** Includes pending, faded, retired and undone learnings. */
  all?: boolean | undefined;
}

export function listLearnings(
  context: Context,
  filter: LearningFilter = {},
  store: Store = openStore(context),
): LearningSummary[] {
  const now = context.now();
  return filterLearnings(context.config, store, filter).map((learning) =>
    summarizeLearning(learning, store, context.config, now),
  );
}

/**
 * Returns the learnings that contain any term of `query` as a substring, best first. Rare terms weigh more. They are
 * followed by the learnings whose id, project or quotes match the whole of `query`.
 */
export function searchLearnings(
  context: Context,
  query: string,
  filter: LearningFilter = {},
  store: Store = openStore(context),
): LearningSummary[] {
  const now = context.now();
  const learnings = filterLearnings(context.config, store, filter);
  const texts = learnings.map(({ content, tags, category }) =>
    normalizeForSearch([content, ...tags, category].join(' ')),
  );
  const phrase = normalizeForSearch(query).trim();
  const queryPostings = [...new Set([...tokenizeText(query), phrase])].map((term) =>
    texts.flatMap((text, index) => (text.includes(term) ? [index] : [])),
  );
  const scores = scoreDocuments(queryPostings, (frequency) => computeSearchWeight(frequency, texts.length));
  return learnings
    .map((learning, index) => ({ learning, score: scores.get(index) ?? 0 }))
    .filter(({ learning, score }) => score > 0 || matchesProvenance(learning, phrase))
    .sort((left, right) => right.score - left.score || right.learning.confidence - left.learning.confidence)
    .map(({ learning }) => summarizeLearning(learning, store, context.config, now));
}

function matchesProvenance({ id, project, evidence }: Learning, phrase: string): boolean {
  const texts = [project, ...evidence.map(({ text }) => text)];
  return (
    phrase.length >= MIN_PROVENANCE_QUERY_CHARS &&
    (id.startsWith(phrase) || texts.some((text) => normalizeForSearch(text).includes(phrase)))
  );
}

function filterLearnings(config: Config, store: Store, { project, type, all }: LearningFilter): Learning[] {
  return (all ? listAllLearnings(store) : store.listLive(config)).filter(
    (learning) => (!project || appliesToProject(learning.project, project)) && (!type || learning.type === type),
  );
}

function normalizeForSearch(text: string): string {
  return text.normalize('NFKC').toLowerCase();
}
