import { execa } from 'execa';
import type { EnvironmentVariables } from '../base/environment.ts';

const GIT_TIMEOUT_MS = 20_000;

export type GitReader = (
  args: readonly string[],
  input?: string,
) => Promise<{ failed: boolean; exitCode?: number | undefined; stdout: string }>;

/** Runs read-only git commands in `root`, without the programs that repository config can name. Never rejects. */
export function createGitReader(root: string, env: EnvironmentVariables): GitReader {
  return (args, input = '') =>
    execa('git', ['-c', 'core.fsmonitor=false', '-c', 'log.showSignature=false', ...args], {
      cwd: root,
      env: { PATH: env.PATH, HOME: env.HOME, GIT_OPTIONAL_LOCKS: '0', GIT_NO_LAZY_FETCH: '1' },
      extendEnv: false,
      input,
      timeout: GIT_TIMEOUT_MS,
      reject: false,
    });
}
