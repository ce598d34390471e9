import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { deleteUnusedBundles } from '../../bin/bundle-leases.js';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { createTempDirectory, writeFile } from '../support/sandbox.ts';

/** Starts a process from a day-old bundle. It runs until its stdin closes. */
async function startProcess() {
  const parentDirectory = createTempDirectory();
  const bundleDirectory = join(parentDirectory, 'bundle');
  mkdirSync(join(bundleDirectory, 'leases'), { recursive: true });
  const entryPath = writeFile(
    join(bundleDirectory, 'main.mjs'),
    `import { acquireLease } from ${JSON.stringify(getPackagePath('bin/bundle-leases.js'))};
     acquireLease(import.meta.dirname);
     console.log('ready');
     process.stdin.resume();`,
  );
  const subprocess = execa(process.execPath, [entryPath], { reject: false });
  onTestFinished(() => void subprocess.kill());
  await once(subprocess.stdout, 'data');
  const buildTime = new Date(Date.now() - 86_400_000);
  utimesSync(bundleDirectory, buildTime, buildTime);
  return { parentDirectory, bundleDirectory, subprocess };
}

test('an old bundle is retained while its process runs, and deleted after it is killed', async () => {
  const { parentDirectory, bundleDirectory, subprocess } = await startProcess();
  deleteUnusedBundles(parentDirectory);
  expect(existsSync(bundleDirectory)).toBe(true);
  subprocess.kill('SIGKILL');
  await subprocess;
  deleteUnusedBundles(parentDirectory);
  expect(existsSync(bundleDirectory)).toBe(false);
});

test('a bundle runs with no code cache, with the one that it wrote, and with a corrupt one', async () => {
  const bundlePath = writeFile(
    join(createTempDirectory(), 'main.cjs'),
    `module.exports.run = () => console.log('ran');`,
  );
  const script = `require(${JSON.stringify(getPackagePath('bin/code-cache.cjs'))}).loadProfiled(process.argv[1], 'list').run()`;
  const runBundle = async () => (await execa(process.execPath, ['-e', script, bundlePath], { all: true })).all;

  expect(await runBundle()).toBe('ran');
  expect(existsSync(`${bundlePath}.list.cache`)).toBe(true);
  expect(await runBundle()).toBe('ran');
  writeFile(`${bundlePath}.list.cache`, 'corrupt');
  expect(await runBundle()).toBe('ran');
  expect(readFileSync(`${bundlePath}.list.cache`, 'latin1')).not.toBe('corrupt');
});
