import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { getIndexDirectory, getSessionsDirectory } from '../../lib/recall/files.ts';
import { getLauncherPath } from '../../lib/base/launchers.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { writeFile } from '../support/sandbox.ts';

const GUARDED_LEARNING = {
  content: 'Use pnpm.',
  guard: true,
  trigger: { kind: 'command_prefix', value: 'npm install' },
};

function invalidateLauncherVariable(sandbox, name) {
  const path = getLauncherPath(sandbox.home, 'dream-hook');
  writeFile(
    path,
    readFileSync(path, 'utf8').replace(new RegExp(`^${name}=.*$`, 'm'), `${name}=${sandbox.root}/missing`),
  );
}

async function captureCallAndPromptOutput(sandbox) {
  return (await sandbox.requestCall('npm install')).stdout + (await sandbox.submitPrompt('npm install')).stdout;
}

test.each(['', 'garbage', 'null', '[]', '{"hook_event_name":"PreToolUse","session_id":7,"cwd":{}}', '\0\xff'])(
  'stdin of %j produces no output',
  async (input) => {
    expect(await createHookSandbox([GUARDED_LEARNING]).runHookCommand(input)).toMatchObject({
      exitCode: 0,
      stdout: '',
      stderr: '',
    });
  },
);

test('a missing home blocks nothing and is not created', async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  rmSync(sandbox.home.root, { recursive: true });
  expect(await captureCallAndPromptOutput(sandbox)).toBe('');
  const input = JSON.stringify({ hook_event_name: 'SessionStart', session_id: 's1', cwd: sandbox.cwd });
  const directResult = await sandbox.start('dream-hook.cjs', [], { input });
  expect(directResult).toMatchObject({ exitCode: 0, stdout: '', stderr: '' });
  expect(existsSync(sandbox.home.root)).toBe(false);
});

test('an uninstalled package blocks nothing', async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  sandbox.env.PATH = join(sandbox.root, 'empty');
  invalidateLauncherVariable(sandbox, 'bin');
  expect(await captureCallAndPromptOutput(sandbox)).toBe('');
});

test.each([
  ['journal', (home) => appendFileSync(join(home.store, readdirSync(home.store)[0]), 'junk\n'), 'dream doctor'],
  ['config', (home) => writeFile(home.config, '{"guard":'), 'config.json'],
])(
  'a corrupt %s delivers and blocks nothing, and session start reports the cause',
  async (_name, corruptFile, expectedText) => {
    const sandbox = createHookSandbox([GUARDED_LEARNING]);
    await sandbox.startSession({ session_id: 'earlier' });
    corruptFile(sandbox.home);
    expect(await captureCallAndPromptOutput(sandbox)).toBe('');
    const { message, context } = await sandbox.startSession();
    expect(message).toContain(expectedText);
    expect(context).not.toContain('pnpm');
  },
);

test('if no state is writable, learnings are delivered but no call is refused', async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  rmSync(sandbox.home.cache, { recursive: true });
  for (const directory of [getSessionsDirectory(sandbox.home), sandbox.home.cache, sandbox.home.injectionLog])
    writeFile(directory, '');
  expect((await sandbox.startSession()).context).toContain('Use pnpm.');
  expect((await sandbox.requestCall('npm install')).stdout).toBe('');
});

test('a corrupt index is rebuilt', async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  writeFile(join(getIndexDirectory(sandbox.home), 'shop.index'), '{"notes":');
  expect((await sandbox.startSession()).context).toContain('Use pnpm.');
});

test("hooks work with an empty PATH and a project's invalid NODE_OPTIONS", async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  Object.assign(sandbox.env, { PATH: '', NODE_OPTIONS: '--require ./missing.js' });
  expect((await sandbox.startSession()).context).toContain('Use pnpm.');
});

test('hooks find Node and the package again after both have moved', async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  const binDirectory = join(sandbox.root, 'new bin');
  mkdirSync(binDirectory);
  symlinkSync(getPackagePath('bin', 'dream'), join(binDirectory, 'dream'));
  sandbox.env.PATH = `${binDirectory}:${dirname(process.execPath)}`;
  invalidateLauncherVariable(sandbox, 'node');
  invalidateLauncherVariable(sandbox, 'bin');
  expect((await sandbox.startSession()).context).toContain('Use pnpm.');
});

test('a hook produces no output if DREAMING_INTERNAL is set', async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  sandbox.env.DREAMING_INTERNAL = '1';
  expect((await sandbox.startSession()).stdout).toBe('');
});

test('a session id cannot name a file outside the state directory', async () => {
  const sandbox = createHookSandbox([GUARDED_LEARNING]);
  await sandbox.startSession({ session_id: '../../escaped' });
  expect(readdirSync(getSessionsDirectory(sandbox.home))).toHaveLength(1);
});

test('an error of several megabytes is matched to its end', async () => {
  const sandbox = createHookSandbox([
    { content: 'Free some space.', mistake: { kind: 'regex', value: 'disk is full' } },
  ]);
  const { context } = await sandbox.reportFailure('make', `${'compiling\n'.repeat(500_000)}the disk is full`);
  expect(context).toContain('Free some space.');
});
