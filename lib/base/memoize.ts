/** Returns a function that calls `compute` on its first call, and returns that result on every call. */
export function memoizeResult<T extends object>(compute: () => T): () => T {
  let value: T | undefined;
  return () => (value ??= compute());
}
