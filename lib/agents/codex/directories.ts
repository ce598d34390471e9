import { resolveUserPath } from '../../base/environment.ts';
import type { AgentEnvironment } from '../agent.ts';

export const DIRECTORY_VARIABLE = 'CODEX_HOME';

export function getConfigDirectory({ env, userHome }: AgentEnvironment): string {
  return resolveUserPath(env[DIRECTORY_VARIABLE] || '~/.codex', userHome);
}
