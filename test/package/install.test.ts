import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { createSandbox, createTempDirectory, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

// npm inherits this process's environment, which configures the registry. The product does not.
const runNpm = (cwd, ...args) => execa('npm', [...args, '--no-audit', '--no-fund', '--prefer-offline'], { cwd });

const SOURCE_RESOLVERS = {
  async tarball(directory) {
    const { stdout } = await runNpm(getPackagePath(), 'pack', '--silent', '--pack-destination', directory);
    return join(directory, stdout.trim());
  },
  // This URL installs the last commit, not the working tree.
  git: () => `git+file://${getPackagePath()}`,
};
const INSTALLERS = {
  async global(directory, source) {
    await runNpm(directory, 'install', '--global', '--allow-git=root', '--prefix', directory, source);
    return {
      binDirectory: join(directory, 'bin'),
      modulesDirectory: join(directory, 'lib/node_modules/dreaming/node_modules'),
    };
  },
  async project(directory, source) {
    writeFile(join(directory, 'package.json'), '{}');
    await runNpm(directory, 'install', '--allow-git=root', source);
    return { binDirectory: join(directory, 'node_modules/.bin'), modulesDirectory: join(directory, 'node_modules') };
  },
};
const combinations = Object.keys(SOURCE_RESOLVERS).flatMap((source) =>
  Object.keys(INSTALLERS).map((scope) => [source, scope]),
);

test.each(combinations)(
  'from %s, a %s install runs the offline night, scans, sets up, learns and delivers',
  async (source, scope) => {
    const directory = createTempDirectory();
    const { binDirectory, modulesDirectory } = await INSTALLERS[scope](
      directory,
      await SOURCE_RESOLVERS[source](directory),
    );
    expect(existsSync(join(modulesDirectory, 'zod'))).toBe(true);
    expect(existsSync(join(modulesDirectory, 'vitest'))).toBe(false);
    const sandbox = createSandbox();
    const cwd = join(sandbox.root, 'shop');
    mkdirSync(cwd);
    const options = { cwd, env: sandbox.env, extendEnv: false };
    const runCommand = async (name, ...args) => (await execa(join(binDirectory, name), args, options)).stdout;

    expect(await runCommand('dream-daily', '--offline')).toContain('Health is **green**');
    expect(await runCommand('dream', 'scan', '--projects-root', getPackagePath('fixtures/offline/projects'))).toContain(
      'pytest',
    );
    expect(await runCommand('dream-close-backlog')).toContain('Would close 0');
    await runCommand('dream', 'setup', '--yes', '--no-schedule');
    createClaudeSession({ cwd }).user('remember: Use pnpm here.').say('OK.').save(sandbox);
    await runCommand('dream', 'learn');

    const { hooks } = JSON.parse(readFileSync(join(sandbox.agents.claude, 'settings.json'), 'utf8'));
    const input = JSON.stringify({ hook_event_name: 'SessionStart', source: 'startup', session_id: 's', cwd });
    const hookOptions = { ...options, input, env: { ...sandbox.env, PATH: '/nonexistent' } };
    expect((await execa('/bin/sh', ['-c', hooks.SessionStart[0].hooks[0].command], hookOptions)).stdout).toContain(
      'Use pnpm here.',
    );
  },
  600_000,
);
