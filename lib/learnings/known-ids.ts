import { listForgottenIds } from './forget.ts';
import { listAllLearnings } from './listing.ts';
import type { Store } from './store.ts';

/** The id of every learning that the store holds or held, forgotten ones included. */
export function listKnownIds(store: Store): Set<string> {
  return new Set([...listAllLearnings(store).map(({ id }) => id), ...listForgottenIds(store)]);
}
