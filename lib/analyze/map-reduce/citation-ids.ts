import { createHashId } from '../../base/hash.ts';

const CITATION_HASH_CHARS = 5;

/**
 * The ids by which the model cites items. They come from `getKey` and not from the index, so that one wrong
 * character cites nothing rather than an adjacent item.
 */
export function assignCitationIds<T>(
  prefix: string,
  items: readonly T[],
  getKey: (item: T) => unknown,
): Map<string, T> {
  const itemsById = new Map<string, T>();
  for (const item of items) {
    let digest = createHashId(getKey(item));
    while (itemsById.has(prefix + digest.slice(0, CITATION_HASH_CHARS))) digest = createHashId(digest);
    itemsById.set(prefix + digest.slice(0, CITATION_HASH_CHARS), item);
  }
  return itemsById;
}

/** The distinct items for `ids`. Unknown ids are ignored. */
export function resolveCitations<T>(itemsById: ReadonlyMap<string, T>, ids: readonly string[]): T[] {
  return [...new Set(ids.flatMap((id) => itemsById.get(id) ?? []))];
}
