import { getFileRevision } from './read.ts';

/** Holds the value that was last derived from a file, for as long as no process changes that file. */
export class FileCache<T> {
  #entry: { revision: string; value: T } | undefined;

  /** Calls `load` unless the cached value is that of the current content of `path`. */
  getOrLoad(path: string, load: () => T): T {
    const revision = getCacheKey(path);
    if (this.#entry?.revision !== revision) this.#entry = { revision, value: load() };
    return this.#entry.value;
  }

  /** Records `value` for what the caller has just written to `path`. The caller must hold the file's write lock. */
  setValue(path: string, value: T): void {
    this.#entry = { revision: getCacheKey(path), value };
  }
}

function getCacheKey(path: string): string {
  return `${path} ${getFileRevision(path)}`;
}
