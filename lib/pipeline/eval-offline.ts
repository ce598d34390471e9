import { resolveEnvironment, type EnvironmentVariables } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { getPackagePath } from '../base/package-root.ts';
import { resolveRealPath } from '../projects/repository.ts';
import type { Context } from '../domain/context.ts';
import { openContext } from '../config/load.ts';
import { assertOfflineHome, resolvePipelineOptions } from './options.ts';

/** Opens `home`, or a new temporary home, and resolves `offlineDirectory`. Throws if `home` is the user's real home. */
export function prepareOfflineEval(
  env: EnvironmentVariables,
  home: string | undefined,
  offlineDirectory: string | true,
): { context: Context; offline: string | null } {
  const options = resolvePipelineOptions(env, {
    home,
    offline: offlineDirectory === true ? getPackagePath('fixtures/eval') : offlineDirectory,
  });
  const [selectedHome, userHome] = [options.environment, resolveEnvironment(env)].map(
    ({ home: { root } }) => resolveRealPath(root) ?? root,
  );
  if (selectedHome === userHome) {
    const message = `--offline will not write to ${userHome}, because that is your real home.`;
    throw new DreamError('live_home', message, 'Omit --home, or set it to an empty directory.');
  }
  assertOfflineHome(options);
  return { context: openContext(options.environment), offline: options.offline };
}
