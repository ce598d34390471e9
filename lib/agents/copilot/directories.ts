import { resolveUserPath } from '../../base/environment.ts';
import type { AgentEnvironment } from '../agent.ts';

export const DIRECTORY_VARIABLE = 'COPILOT_HOME';
/** Contains one directory per session, named after its id. */
export const SESSIONS_DIRECTORY_NAME = 'session-state';

export function getConfigDirectory({ env, userHome }: AgentEnvironment): string {
  return resolveUserPath(env[DIRECTORY_VARIABLE] || '~/.copilot', userHome);
}
