import { computeCosineWeight, scoreDocuments } from './scoring.ts';
import { tokenizeText } from './tokenize.ts';

export interface SimilarityMatch<T> {
  item: T;
  /** Cosine of the TF-IDF vectors, from 0 to 1. */
  score: number;
}

interface IndexedDocument<T> {
  item: T;
  terms: string[];
}

/** The share of their distinct content words that two texts have in common (Jaccard). */
export function computeSimilarity(left: string, right: string): number {
  return computeOverlap(new Set(tokenizeText(left)), new Set(tokenizeText(right)));
}

export function computeOverlap(left: ReadonlySet<string>, right: ReadonlySet<string>): number {
  let sharedCount = 0;
  for (const term of left) if (right.has(term)) sharedCount += 1;
  return sharedCount === 0 ? 0 : sharedCount / (left.size + right.size - sharedCount);
}

export function indexTexts<T>(items: readonly T[], getText: (item: T) => string): TextIndex<T> {
  const index = new TextIndex<T>();
  for (const item of items) index.addDocument(item, getText(item));
  return index;
}

/** An index for lexical similarity: it finds shared terms, not paraphrases. */
export class TextIndex<T> {
  readonly #documents = new Map<number, IndexedDocument<T>>();
  readonly #postings = new Map<string, number[]>();
  /** By document id. A norm depends on the frequency of its terms in all documents. */
  readonly #cachedNorms = new Map<number, number>();
  #nextId = 0;

  /** Returns the id for `deleteDocument`. */
  addDocument(item: T, text: string): number {
    const id = this.#nextId++;
    const terms = listDistinctTerms(text);
    this.#documents.set(id, { item, terms });
    for (const term of terms) this.#postings.getOrInsertComputed(term, () => []).push(id);
    this.#cachedNorms.clear();
    return id;
  }

  deleteDocument(id: number): void {
    for (const term of this.#documents.get(id)?.terms ?? []) {
      const postingList = this.#postings.get(term) ?? [];
      postingList.splice(postingList.lastIndexOf(id), 1);
    }
    this.#documents.delete(id);
    this.#cachedNorms.clear();
  }

  /** The items that share a word with `text` and score at least `minScore`, best first. */
  findNearest(text: string, limit: number, minScore = 0): SimilarityMatch<T>[] {
    const queryTerms = listDistinctTerms(text);
    const queryPostings = queryTerms.map((term) => this.#postings.get(term) ?? []);
    const queryNorm = this.#computeNorm(queryTerms);
    // The norm of a document is at least the square root of its dot product, which bounds its score.
    const minDotProduct = (minScore * queryNorm) ** 2;
    const matches: SimilarityMatch<T>[] = [];
    for (const [id, dotProduct] of scoreDocuments(queryPostings, (frequency) => this.#computeWeight(frequency))) {
      const document = dotProduct >= minDotProduct && this.#documents.get(id);
      if (!document) continue;
      const norm = this.#cachedNorms.getOrInsertComputed(id, () => this.#computeNorm(document.terms));
      const score = dotProduct / (queryNorm * norm);
      if (score >= minScore) matches.push({ item: document.item, score });
    }
    return matches.sort((left, right) => right.score - left.score).slice(0, limit);
  }

  #computeWeight(documentFrequency: number): number {
    return computeCosineWeight(documentFrequency, this.#documents.size);
  }

  #computeNorm(terms: readonly string[]): number {
    const weights = terms.map((term) => this.#computeWeight(this.#postings.get(term)?.length ?? 0));
    return Math.sqrt(weights.reduce((total, weight) => total + weight, 0));
  }
}

function listDistinctTerms(text: string): string[] {
  return [...new Set(tokenizeText(text))];
}
