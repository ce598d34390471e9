// Keeps the search linear where even an item's rarest terms are common.
const MAX_COMPARISONS_PER_TERM = 25;

interface Cluster<T> {
  /** The ranks of the first item's terms. */
  leaderRanks: Int32Array;
  items: T[];
}

/**
 * Leader clustering: an item joins the first cluster with whose first item it has a Jaccard index of `minOverlap`. Such
 * a pair shares one of its rarest terms. The `terms` of an item must be distinct.
 */
export function clusterByTerms<T extends { terms: readonly string[] }>(items: readonly T[], minOverlap: number): T[][] {
  const ranksByTerm = rankTerms(items);
  const clusters: Cluster<T>[] = [];
  const clustersByRank = new Map<number, Cluster<T>[]>();
  const clustersByKey = new Map<string, Cluster<T>>();
  // By rank, 1 for the terms of the current item. Intersecting sets of strings would dominate a scan.
  const currentTerms = new Uint8Array(ranksByTerm.size);

  const isSimilar = (termCount: number, { leaderRanks }: Cluster<T>): boolean => {
    // The ratio of the sizes bounds the index.
    if (Math.min(termCount, leaderRanks.length) / Math.max(termCount, leaderRanks.length) < minOverlap) return false;
    let sharedCount = 0;
    for (let index = 0; index < leaderRanks.length; index++)
      sharedCount += currentTerms[leaderRanks[index] as number] as number;
    return sharedCount / (termCount + leaderRanks.length - sharedCount) >= minOverlap;
  };
  const findCluster = (termCount: number, rarestRanks: Int32Array, key: string): Cluster<T> | undefined => {
    const sameKeyCluster = clustersByKey.get(key);
    if (sameKeyCluster && isSimilar(termCount, sameKeyCluster)) return sameKeyCluster;
    for (const rank of rarestRanks) {
      const candidates = clustersByRank.get(rank)?.slice(-MAX_COMPARISONS_PER_TERM);
      const cluster = candidates?.find((candidate) => isSimilar(termCount, candidate));
      if (cluster) return cluster;
    }
    return undefined;
  };

  for (const item of items) {
    const ranks = new Int32Array(item.terms.map((term) => ranksByTerm.get(term) ?? 0)).sort();
    const rarestRanks = ranks.slice(0, Math.floor(ranks.length * (1 - minOverlap)) + 1);
    const key = rarestRanks.join(' ');
    for (const rank of ranks) currentTerms[rank] = 1;
    const similarCluster = findCluster(ranks.length, rarestRanks, key);
    for (const rank of ranks) currentTerms[rank] = 0;
    if (similarCluster) {
      similarCluster.items.push(item);
      continue;
    }
    const cluster = { leaderRanks: ranks, items: [item] };
    clusters.push(cluster);
    clustersByKey.set(key, cluster);
    for (const rank of rarestRanks) clustersByRank.getOrInsertComputed(rank, () => []).push(cluster);
  }
  return clusters.map((cluster) => cluster.items);
}

/** Numbers the terms of `items` from 0, rarest first. */
function rankTerms(items: readonly { terms: readonly string[] }[]): Map<string, number> {
  const frequencies = new Map<string, number>();
  for (const { terms } of items) for (const term of terms) frequencies.set(term, (frequencies.get(term) ?? 0) + 1);
  const sortedEntries = [...frequencies].sort(
    ([leftTerm, leftCount], [rightTerm, rightCount]) => leftCount - rightCount || (leftTerm < rightTerm ? -1 : 1),
  );
  return new Map(sortedEntries.map(([term], rank) => [term, rank]));
}
