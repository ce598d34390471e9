import type { Environment } from '../base/environment.ts';
import { tryOrNull } from '../base/errors.ts';
import { computeSourceFingerprint } from './load-index.ts';

/** Returns a function that renews the hooks' indexes if the store or the config has changed since this call. */
export function watchIndexSources(environment: Environment): () => Promise<void> {
  const readFingerprint = (): string | null => tryOrNull(() => computeSourceFingerprint(environment.home));
  const fingerprint = readFingerprint();
  return async () => {
    if (readFingerprint() === fingerprint) return;
    // The change has succeeded. If the renewal fails, the next hook rebuilds its index and reports the cause.
    await (await import('./renew.ts')).renewIndexes(environment).catch(() => {});
  };
}
