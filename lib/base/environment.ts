import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { type Clock, createClock } from './clock.ts';
import { type HomePaths, resolveHomePaths } from './paths.ts';

export type EnvironmentVariables = Readonly<Record<string, string | undefined>>;

/** The paths, clock and environment variables of a process. Entry points resolve it once and pass it down. */
export interface Environment {
  home: HomePaths;
  userHome: string;
  /** The absolute `--projects-root`, or null for the default. */
  projectsRoot: string | null;
  now: Clock;
  env: EnvironmentVariables;
}

export interface LocationFlags {
  home?: string | undefined;
  projectsRoot?: string | undefined;
}

export function resolveEnvironment(env: EnvironmentVariables, flags: LocationFlags = {}): Environment {
  const userHome = env.HOME || homedir();
  return {
    home: resolveHomePaths(resolveUserPath(flags.home || env.DREAM_HOME || '~/.dreaming', userHome)),
    userHome,
    projectsRoot: flags.projectsRoot ? resolveUserPath(flags.projectsRoot, userHome) : null,
    now: createClock(env.DREAM_NOW),
    env,
  };
}

/** Expands a leading `~`, which no shell does in `--home=~/x` or in a scheduler's variables. */
export function resolveUserPath(path: string, userHome: string): string {
  return resolve(path.replace(/^~(?=\/|$)/, () => userHome));
}
