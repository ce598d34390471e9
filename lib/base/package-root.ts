import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// Set by the bundler, whose output may lie outside the package.
declare const BUNDLED_FROM: string | undefined;

const packageRoot = typeof BUNDLED_FROM === 'string' ? BUNDLED_FROM : fileURLToPath(new URL('../..', import.meta.url));

/** The absolute path of a file in the package, such as a prompt or a launcher. */
export function getPackagePath(...parts: string[]): string {
  return join(packageRoot, ...parts);
}
