import type { CallHistory, TrackedResult } from './call-history.ts';

/**
 * Caches computations over a growing `CallHistory`. A backtest repeats them once per day of the history, and a day
 * changes the inputs of few.
 */
export class HistoryCache<K, V> {
  readonly #entriesByHistory = new WeakMap<CallHistory, Map<K, TrackedResult<V> & { version: string }>>();

  /** `version` must change with each input of `compute` that neither `key` nor `trackReads` covers. */
  getOrCompute(history: CallHistory, key: K, version: string, compute: () => V): V {
    const entries = this.#entriesByHistory.getOrInsertComputed(history, () => new Map());
    const cached = entries.get(key);
    if (cached?.version === version && cached.isCurrent()) return history.readResult(cached);
    const result = history.trackReads(compute);
    entries.set(key, { ...result, version });
    return history.readResult(result);
  }
}
