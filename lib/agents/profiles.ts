import { join, relative } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../base/environment.ts';
import { parseJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import type { Agent } from './agent.ts';
import { AGENTS } from './registry.ts';
import type { TranscriptRoot } from './transcripts/discover.ts';

const installedHooksSchema = z.object({ hooks: z.array(z.object({ agent: z.string(), file: z.string() })) });

export function getInstallationPath(home: HomePaths): string {
  return join(home.state, 'installation.json');
}

/**
 * The transcript directories of each agent's current profile, and of every profile in which setup installed hooks.
 * `environment.projectsRoot` replaces those of the default agent, and can contain any agent's transcripts.
 */
export function listTranscriptRoots(environment: Environment): TranscriptRoot[] {
  // Health checks report a corrupt installation record.
  const installation = parseJson(readText(getInstallationPath(environment.home)) ?? '', installedHooksSchema);
  const hooks = installation.ok ? installation.value.hooks : [];
  const roots = AGENTS.flatMap((agent) => {
    const profiles = hooks
      .filter((entry) => entry.agent === agent.id)
      .map(({ file }) => createProfileEnvironment(environment, agent, file));
    const paths = new Set([environment, ...profiles].flatMap((profile) => agent.transcripts.listRoots(profile)));
    const configDirectory = agent.getConfigDirectory(environment);
    return [...paths].map((path) => ({
      path,
      format: path === environment.projectsRoot ? null : agent.transcripts,
      configDirectory,
    }));
  });
  return roots.sort((left, right) => (left.path < right.path ? -1 : 1));
}

/** Returns the environment in which `hooksPath` is the hooks file of `agent`. */
function createProfileEnvironment(environment: Environment, agent: Agent, hooksPath: string): Environment {
  const pathToDirectory = relative(agent.installer.getHooksPath(environment), agent.getConfigDirectory(environment));
  return { ...environment, env: { ...environment.env, [agent.directoryVariable]: join(hooksPath, pathToDirectory) } };
}
