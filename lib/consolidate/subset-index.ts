interface TrieNode<T> {
  items: T[];
  children?: Map<number | undefined, TrieNode<T>>;
}

// Splitting a group of this size costs more than returning all of it.
const LEAF_SIZE = 4;

/**
 * Indexes sets of ascending `terms` in a trie. A lookup returns every item that equals the query minus at most
 * `maxGaps` terms, and some false positives. Its cost is nearly independent of the item count.
 */
export function indexSubsets<T extends { terms: number[] }>(items: T[]): (terms: number[], maxGaps: number) => T[] {
  const root = buildTrie(items, 0);
  return (terms, maxGaps) => {
    const matches: T[][] = [];
    const visitNode = (node: TrieNode<T> | undefined, index: number, remainingGaps: number): void => {
      if (!node) return;
      matches.push(node.items);
      for (let gap = 0; node.children && gap <= remainingGaps && index + gap < terms.length; gap++) {
        visitNode(node.children.get(terms[index + gap]), index + gap + 1, remainingGaps - gap);
      }
    };
    visitNode(root, 0, maxGaps);
    return matches.flat();
  };
}

function buildTrie<T extends { terms: number[] }>(items: T[], depth: number): TrieNode<T> {
  if (items.length <= LEAF_SIZE) return { items };
  const groups = Map.groupBy(items, ({ terms }) => terms[depth]);
  const terminalItems = groups.get(undefined) ?? [];
  groups.delete(undefined);
  return {
    items: terminalItems,
    children: new Map([...groups].map(([term, group]) => [term, buildTrie(group, depth + 1)])),
  };
}
