import { formatUtcDay } from '../../base/clock.ts';
import type { Learning } from '../../domain/learning.ts';
import { sanitizeText } from '../../text/redact.ts';
import { indexTexts, type TextIndex } from '../../text/similarity.ts';
import type { CheckedReference } from '../references/check.ts';
import { findReferences } from '../references/find.ts';
import { type ConsolidationSnapshot, getContentChangeTime } from '../snapshot.ts';

export const MAX_BATCH_ENTRIES = 200;
const MAX_BATCH_BYTES = 120_000;
const NEIGHBOR_COUNT = 5;
// Paraphrases share few words.
const MIN_NEIGHBOR_SIMILARITY = 0.08;

export interface ReviewEntry {
  learning: Learning;
  reviewed: boolean;
  checks: CheckedReference[];
  /** The JSON value that represents `learning` in the model request. */
  payload: object;
}

type ReviewEntryInputs = Pick<ConsolidationSnapshot, 'store' | 'checkReferences'>;

/** Selects the next batch of at most `maxEntries` entries from `queue`. */
export type BatchSelector = (
  queue: ReadonlySet<Learning>,
  maxEntries: number,
  isEligible: (learning: Learning) => boolean,
) => Promise<ReviewEntry[]>;

/**
 * Paraphrases can be merged only within a batch, so it includes each learning's nearest neighbors, and reviewed ones
 * if `maxEntries` allows.
 */
export function createBatchSelector(inputs: ReviewEntryInputs, learnings: readonly Learning[]): BatchSelector {
  const learningsByProject = Map.groupBy(learnings, ({ project }) => project);
  const indexes = new Map<string, TextIndex<Learning>>();
  const findNeighbors = (learning: Learning): Learning[] => {
    const { project, content } = learning;
    const index = indexes.getOrInsertComputed(project, () =>
      indexTexts(learningsByProject.get(project) ?? [], (other) => other.content),
    );
    return index
      .findNearest(content, NEIGHBOR_COUNT + 1)
      .flatMap(({ item, score }) => (score >= MIN_NEIGHBOR_SIMILARITY ? item : []));
  };

  return async (queue, maxEntries, isEligible) => {
    const unreviewed = new Set<Learning>();
    const reviewedNeighbors = new Set<Learning>();
    for (const learning of queue) {
      if (unreviewed.size >= maxEntries) break;
      unreviewed.add(learning);
      for (const neighbor of findNeighbors(learning).filter(isEligible))
        (queue.has(neighbor) ? unreviewed : reviewedNeighbors).add(neighbor);
    }
    const batch: ReviewEntry[] = [];
    let byteCount = 1;
    for (const learning of [...unreviewed, ...reviewedNeighbors].slice(0, maxEntries)) {
      const entry = await createReviewEntry(inputs, learning, reviewedNeighbors.has(learning));
      byteCount += Buffer.byteLength(JSON.stringify(entry.payload)) + 1;
      if (byteCount > MAX_BATCH_BYTES && batch.length > 0) break;
      batch.push(entry);
    }
    return batch;
  };
}

async function createReviewEntry(
  { store, checkReferences }: ReviewEntryInputs,
  learning: Learning,
  reviewed: boolean,
): Promise<ReviewEntry> {
  const { id, project, category, source } = learning;
  const content = sanitizeText(learning.content);
  const checks = await checkReferences(project, findReferences(content));
  const payload = {
    id,
    project,
    category: category && sanitizeText(category),
    source,
    worded: formatUtcDay(getContentChangeTime(store, learning)),
    content,
    ...(reviewed && { reviewed }),
    ...(checks.length > 0 && { checks }),
  };
  return { learning, reviewed, checks, payload };
}
