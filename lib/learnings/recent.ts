import { formatLocalDay } from '../base/clock.ts';
import type { Transaction } from '../domain/transaction.ts';
import type { Store } from './store.ts';

/** The first change of each learning that is pending activation, by learning id. A replacement counts once, for the successor. */
export function indexPendingChanges(store: Store): Map<string, Transaction> {
  const pending = store.listEffectiveTransactions().filter((transaction) => store.isPendingActivation(transaction));
  return new Map(
    pending.toReversed().flatMap((transaction) => {
      const id = transaction.body?.changes[0]?.id;
      return id && store.listPendingTransactions(id).includes(transaction) ? [[id, transaction]] : [];
    }),
  );
}

/** The ids of the active learnings that were added, or replaced another, on the local day of `now`. */
export function findLearnedToday(store: Store, now: Date): Set<string> {
  const today = formatLocalDay(now);
  const ids = store
    .listEffectiveTransactions()
    .filter(({ op, at }) => (op === 'add' || op === 'supersede') && formatLocalDay(at) === today)
    .flatMap(({ body }) => body?.changes[0]?.id ?? []);
  return new Set(ids.filter((id) => store.getHead(id)?.status === 'active'));
}
