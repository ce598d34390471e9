import { join } from 'node:path';

/** The top level of the home. Each module names its own files inside these directories. */
export interface HomePaths {
  root: string;
  config: string;
  env: string;
  instructions: string;
  store: string;
  evidence: string;
  proposals: string;
  digests: string;
  scorecards: string;
  dreams: string;
  evals: string;
  injectionLog: string;
  checkLog: string;
  logs: string;
  state: string;
  /** Data that can be rebuilt. `dream forget` deletes it. */
  cache: string;
  health: string;
}

export function resolveHomePaths(root: string): HomePaths {
  return {
    root,
    config: join(root, 'config.json'),
    env: join(root, '.env'),
    instructions: join(root, 'instructions.md'),
    store: join(root, 'store'),
    evidence: join(root, 'evidence'),
    proposals: join(root, 'proposals'),
    digests: join(root, 'digests'),
    scorecards: join(root, 'scorecards'),
    dreams: join(root, 'dreams'),
    evals: join(root, 'evals'),
    injectionLog: join(root, 'injection-log'),
    checkLog: join(root, 'check-log'),
    logs: join(root, 'logs'),
    state: join(root, 'state'),
    cache: join(root, 'state', 'cache'),
    health: join(root, 'state', 'health.json'),
  };
}
