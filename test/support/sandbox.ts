import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import glob from 'fast-glob';
import { onTestFinished } from 'vitest';
import { AGENTS, getProjectsRoot } from '../../lib/agents/registry.ts';
import { resolveEnvironment } from '../../lib/base/environment.ts';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { openContext } from '../../lib/config/load.ts';
import { createSearchPath } from './search-path.ts';

export const MONDAY = '2027-01-04T03:30:00.000Z';

export function getTimeAfterDays(days, startTime = MONDAY) {
  return new Date(Date.parse(startTime) + days * 86_400_000).toISOString();
}

export function createTempDirectory() {
  const directory = realpathSync(mkdtempSync(join(tmpdir(), 'dream-test-')));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function writeFile(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** Returns the content of every file under `directory`, keyed by relative path. */
export function readDirectoryFiles(directory) {
  const relativePaths = glob.sync('**', { cwd: directory, dot: true, followSymbolicLinks: false }).sort();
  return Object.fromEntries(
    relativePaths.map((relativePath) => [relativePath, readFileSync(join(directory, relativePath), 'utf8')]),
  );
}

/** Creates an isolated user environment: a temporary HOME and minimal variables, which tests modify through `env`. */
export function createSandbox(config?) {
  const root = createTempDirectory();
  const env = {
    HOME: root,
    TMPDIR: root,
    PATH: createSearchPath(createTempDirectory),
    DREAM_NOW: MONDAY,
    // Nothing listens here, so a test that starts no model server cannot reach a real API.
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:1',
  };
  const environment = resolveEnvironment(env);
  const { home } = environment;
  const agents = {
    ...Object.fromEntries(AGENTS.map((agent) => [agent.id, agent.getConfigDirectory(environment)])),
    claudeProjects: getProjectsRoot(environment),
  };
  const start = (launcher, args, options = {}) =>
    execa(getPackagePath('bin', launcher), args, { cwd: root, env, extendEnv: false, reject: false, ...options });
  const sandbox = {
    root,
    env,
    home,
    agents,
    start,
    configure: (settings) => writeFile(home.config, JSON.stringify(settings)),
    dream: (...args) => start('dream', args),
    night: (...args) => start('dream-daily', args),
    async json(...args) {
      const result = await sandbox.dream(...args, '--json');
      if (result.exitCode !== 0)
        throw new Error(
          `dream ${args.join(' ')} failed: expected exit code 0, got ${result.exitCode}. ${result.stderr}${result.stdout}`,
        );
      return JSON.parse(result.stdout);
    },
    /** Sets `DREAM_NOW` to `days` after `MONDAY`. */
    setClock(days) {
      env.DREAM_NOW = getTimeAfterDays(days);
    },
    context: () => openContext(resolveEnvironment(env)),
    stepContext: (overrides = {}) => ({
      ...sandbox.context(),
      run: `run-${env.DREAM_NOW}`,
      day: env.DREAM_NOW.slice(0, 10),
      offline: null,
      slugs: null,
      dryRun: false,
      progress() {},
      ...overrides,
    }),
  };
  if (config) sandbox.configure(config);
  return sandbox;
}
