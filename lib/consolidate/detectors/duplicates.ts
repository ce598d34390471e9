import type { Learning } from '../../domain/learning.ts';
import { haveDifferentFacts } from '../../text/facts.ts';
import { tokenizeText } from '../../text/tokenize.ts';
import { type DetectedDraft, createDetectedDraft, mergeLearningContents, haveCompatibleMatchers } from '../detector.ts';
import type { ConsolidationSnapshot } from '../snapshot.ts';
import { indexSubsets } from '../subset-index.ts';
import { preservesWordOrder, normalizeSynonyms } from '../normalize.ts';

const MIN_COSINE = 0.92;

interface TokenizedLearning {
  learning: Learning;
  text: string;
  /** The frequency ranks of its distinct tokens, rarest first. */
  terms: number[];
}

/** Merges learnings into the one that contains all their tokens, so that the merge is lossless. */
export function detectDuplicates({ learnings }: Pick<ConsolidationSnapshot, 'learnings'>): DetectedDraft[] {
  const projects = Map.groupBy(learnings, (learning) => learning.project);
  return [...projects.values()].flatMap((projectLearnings) => findMerges(tokenizeLearnings(projectLearnings)));
}

function findMerges(items: TokenizedLearning[]): DetectedDraft[] {
  const findSubsets = indexSubsets(items);
  const assigned = new Set<TokenizedLearning>();
  return items.toSorted(compareByCompleteness).flatMap((primary) => {
    if (assigned.has(primary)) return [];
    assigned.add(primary);
    const duplicates: TokenizedLearning[] = [];
    let merged = primary.learning;
    // At `MIN_COSINE`, a duplicate lacks at most this many terms of `primary`.
    const maxGaps = Math.floor(primary.terms.length * (1 - MIN_COSINE ** 2));
    for (const item of findSubsets(primary.terms, maxGaps)) {
      if (assigned.has(item) || !isLosslessDuplicate(item, primary) || !haveCompatibleMatchers([merged, item.learning]))
        continue;
      merged = { ...merged, ...mergeLearningContents(merged, [item.learning]) };
      assigned.add(item);
      duplicates.push(item);
    }
    return duplicates.length > 0 ? [createMergeDraft(primary, duplicates)] : [];
  });
}

function isLosslessDuplicate(duplicate: TokenizedLearning, primary: TokenizedLearning): boolean {
  if (duplicate.terms.length > primary.terms.length || computeCosine(duplicate, primary) < MIN_COSINE) return false;
  if (duplicate.text === primary.text) return true;
  return (
    duplicate.terms.every((term) => primary.terms.includes(term)) &&
    (preservesWordOrder(duplicate.text, primary.text) || preservesWordOrder(primary.text, duplicate.text)) &&
    !haveDifferentFacts(duplicate.text, primary.text)
  );
}

/** The cosine of two term sets of which one contains the other. Unweighted, so other learnings cannot affect it. */
function computeCosine(duplicate: TokenizedLearning, primary: TokenizedLearning): number {
  return Math.sqrt(duplicate.terms.length / primary.terms.length);
}

function tokenizeLearnings(learnings: Learning[]): TokenizedLearning[] {
  const vocabulary = new Map<string, { documentFrequency: number; rank: number }>();
  const tokenized = learnings.map((learning) => {
    const text = normalizeSynonyms(learning.content);
    const entries = [...new Set(tokenizeText(text))].map((word) => {
      const entry = vocabulary.get(word) ?? { documentFrequency: 0, rank: 0 };
      if (entry.documentFrequency++ === 0) vocabulary.set(word, entry);
      return entry;
    });
    return { learning, text, entries };
  });
  const rarestFirst = [...vocabulary.values()].sort((left, right) => left.documentFrequency - right.documentFrequency);
  for (const [rank, entry] of rarestFirst.entries()) entry.rank = rank;
  return tokenized
    .filter(({ entries }) => entries.length > 0)
    .map(({ entries, ...item }) => ({
      ...item,
      terms: entries.map(({ rank }) => rank).sort((left, right) => left - right),
    }));
}

// The sort is stable, so the oldest content wins a tie.
function compareByCompleteness(left: TokenizedLearning, right: TokenizedLearning): number {
  const getSourceRank = ({ learning }: TokenizedLearning): number => Number(learning.source === 'user-stated');
  const getFormattingRank = ({ learning }: TokenizedLearning): number =>
    Number(/^\p{Lu}.*\.$/su.test(learning.content));
  return (
    right.terms.length - left.terms.length ||
    getSourceRank(right) - getSourceRank(left) ||
    getFormattingRank(right) - getFormattingRank(left)
  );
}

function createMergeDraft(primary: TokenizedLearning, duplicates: TokenizedLearning[]): DetectedDraft {
  const others = duplicates.map((duplicate) => duplicate.learning);
  const minCosine = duplicates.reduce((minimum, duplicate) => Math.min(minimum, computeCosine(duplicate, primary)), 1);
  return createDetectedDraft([primary.learning, ...others], {
    kind: 'merge',
    lesson: mergeLearningContents(primary.learning, others),
    confidence: 8,
    justification: `${duplicates.length + 1} learnings say the same (cosine ${minCosine.toFixed(2)}).`,
  });
}
