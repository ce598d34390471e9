/** The first item for each result of `getKey`, in input order. */
export function deduplicateBy<T>(items: Iterable<T>, getKey: (item: T) => unknown): T[] {
  return [...Map.groupBy(items, getKey).values()].flatMap((group) => group.slice(0, 1));
}

export type Counts = Record<string, number>;

export function addCount(counts: Counts, key: string, amount = 1): void {
  counts[key] = (Object.hasOwn(counts, key) ? (counts[key] ?? 0) : 0) + amount;
}

export function countBy<T>(items: Iterable<T>, getKey: (item: T) => string): Counts {
  return Object.fromEntries([...Map.groupBy(items, getKey)].map(([key, group]) => [key, group.length]));
}

export function sumValues(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}
