import { DreamError } from '../base/errors.ts';
import type { Learning } from '../domain/learning.ts';
import { listAllLearnings } from './listing.ts';
import type { Store } from './store.ts';

const MAX_LISTED_IDS = 5;

/** The unique item whose id equals or starts with `idPrefix`. `itemType` and `listCommand` appear in the error. */
export function findByIdPrefix<T extends { id: string }>(
  items: readonly T[],
  idPrefix: string,
  itemType: string,
  listCommand: string,
): T {
  const prefix = idPrefix.trim().toLowerCase();
  const matches = prefix === '' ? [] : items.filter(({ id }) => id.toLowerCase().startsWith(prefix));
  const match = matches.length === 1 ? matches[0] : matches.find(({ id }) => id.toLowerCase() === prefix);
  if (match) return match;
  if (matches.length === 0)
    throw new DreamError('not_found', `No ${itemType} has the id ${idPrefix}.`, `\`${listCommand}\` shows the ids.`);
  const listedIds = matches.slice(0, MAX_LISTED_IDS).map(({ id }) => id);
  throw new DreamError(
    'ambiguous_id',
    `The prefix ${idPrefix} starts ${matches.length} ids: ${listedIds.join(', ')}${matches.length > MAX_LISTED_IDS ? ', …' : ''}`,
    'Type more of the id.',
  );
}

export function findLearning(store: Store, idPrefix: string): Learning {
  return findByIdPrefix(listAllLearnings(store), idPrefix, 'learning', 'dream list --all');
}
