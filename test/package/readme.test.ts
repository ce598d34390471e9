import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { createSandbox, createTempDirectory } from '../support/sandbox.ts';

// The line installs the last commit, not the working tree.
test.each([11, 12])(
  "the README's install line works on npm %i",
  async (majorVersion) => {
    const [installLine] = /^npm install .*/m.exec(readFileSync(getPackagePath('README.md'), 'utf8'));
    const npmDirectory = createTempDirectory();
    await execa('npm', ['install', '--prefix', npmDirectory, '--no-audit', '--no-fund', `npm@${majorVersion}`]);
    const prefix = createTempDirectory();
    const runShell = (command) =>
      execa('/bin/sh', ['-c', command], {
        cwd: getPackagePath(),
        env: {
          PATH: [join(npmDirectory, 'node_modules/.bin'), process.env.PATH].join(delimiter),
          npm_config_prefix: prefix,
          npm_config_prefer_offline: 'true',
          npm_config_audit: 'false',
        },
      });
    expect(Number.parseInt((await runShell('npm --version')).stdout, 10)).toBe(majorVersion);

    await runShell(installLine);

    const { root, env } = createSandbox();
    const pipelineResult = await execa(join(prefix, 'bin/dream-daily'), ['--offline'], {
      cwd: root,
      env,
      extendEnv: false,
    });
    expect(pipelineResult.stdout).toContain('Health is **green**');
  },
  600_000,
);
