import { join } from 'node:path';
import { resolveUserPath } from '../../base/environment.ts';
import type { AgentEnvironment } from '../agent.ts';

export const DIRECTORY_VARIABLE = 'CLAUDE_CONFIG_DIR';

export function getConfigDirectory({ env, userHome }: AgentEnvironment): string {
  return resolveUserPath(env[DIRECTORY_VARIABLE] || '~/.claude', userHome);
}

/** Returns the value of `--projects-root`, or its default. */
export function getProjectsDirectory(environment: AgentEnvironment): string {
  return environment.projectsRoot ?? join(getConfigDirectory(environment), 'projects');
}

/** Returns the directory of Claude Code's auto-memory for the repository at `cwd`. */
export function getAutoMemoryDirectory(environment: AgentEnvironment, cwd: string): string {
  return join(getProjectsDirectory(environment), cwd.replace(/[^a-zA-Z0-9]/g, '-'), 'memory');
}
