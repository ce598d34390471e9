// The lexical scorer behind similarity, search and prompt recall. Hooks load this file, so it imports nothing.

/** The indexes of the documents that contain one term. Its length is the term's document frequency. */
export type PostingList = readonly number[];

/** Maps each term to its posting list. The terms of each document must be distinct. */
export function buildPostings(documents: readonly (readonly string[])[]): Map<string, PostingList> {
  const postings = new Map<string, number[]>();
  for (const [index, terms] of documents.entries()) {
    for (const term of terms) postings.getOrInsertComputed(term, () => []).push(index);
  }
  return postings;
}

/** Sums the weights of the query terms in each document, by document index. Omits documents that contain none. */
export function scoreDocuments(
  queryPostings: Iterable<PostingList>,
  computeWeight: (documentFrequency: number) => number,
): Map<number, number> {
  const scores = new Map<number, number>();
  for (const postingList of queryPostings) {
    const weight = computeWeight(postingList.length);
    for (const index of postingList) scores.set(index, (scores.get(index) ?? 0) + weight);
  }
  return scores;
}

/** The smoothed inverse document frequency, squared because a dot product has it in both vectors. */
export function computeCosineWeight(documentFrequency: number, documentCount: number): number {
  return (1 + Math.log((1 + documentCount) / (1 + documentFrequency))) ** 2;
}

/** An inverse document frequency for scores that are not normalized by document length. */
export function computeSearchWeight(documentFrequency: number, documentCount: number): number {
  return Math.log(1 + documentCount / (1 + documentFrequency));
}
