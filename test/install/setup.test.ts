import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { previewFirstRun } from '../../lib/cli/setup/preview.ts';
import { syncHooks } from '../../lib/install/hooks.ts';
import { findInstallationProblems } from '../../lib/install/problems.ts';
import { getLauncherPath } from '../../lib/base/launchers.ts';
import { seedLearnings } from '../support/builders.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { installFakeSchedulers } from '../support/schedulers.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const HOOK_EVENTS = [
  'SessionStart',
  'SubagentStart',
  'UserPromptSubmit',
  'Stop',
  'SessionEnd',
  'PostToolUse',
  'PostToolUseFailure',
];
const USER_SETTINGS = {
  model: 'opus',
  hooks: { SessionStart: [{ matcher: 'startup', hooks: [{ type: 'command', command: 'echo hi' }] }], Notification: [] },
  env: { NAME: 'Zoë' },
};

function createSetupSandbox(schedulers = ['systemctl', 'launchctl']) {
  const sandbox = installFakeSchedulers(createSandbox(), schedulers);
  const settingsPath = join(sandbox.agents.claude, 'settings.json');
  return {
    ...sandbox,
    settingsPath,
    runSetup: (...flags) => sandbox.json('setup', '--yes', ...flags),
    listHookEvents: (path = settingsPath) => Object.keys(JSON.parse(readFileSync(path, 'utf8')).hooks),
    listProblemCodes: () => findInstallationProblems(sandbox).map(({ code }) => code),
  };
}

describe('setup', () => {
  test('counts sessions and projects as scan does', async () => {
    const sandbox = createSetupSandbox();
    for (const cwd of ['/gone/one/shop', '/gone/two/shop'])
      createClaudeSession({ cwd }).user('Fix the build.').save(sandbox);
    createClaudeSession({ cwd: '/gone/blog', headless: true }).user('Summarize.').say('Done.').save(sandbox);
    const scan = await sandbox.json('scan');
    const preview = await previewFirstRun(sandbox.context(), () => {});
    expect(preview).toMatchObject({ sessions: { 'claude-code': scan.sessions }, projects: scan.projects.length });
  });

  test('installs active mode, working hooks, slash commands and a schedule for a new user, and is idempotent', async () => {
    const sandbox = createSetupSandbox();
    expect(sandbox.listProblemCodes()).toEqual(['hooks_missing', 'not_scheduled']);
    expect(await sandbox.runSetup()).toMatchObject({ mode: 'active', key: 'none', schedule: { time: '03:30' } });
    expect(sandbox.context().config.optimistic_integration.enabled).toBe('active');
    expect(sandbox.listHookEvents()).toEqual(HOOK_EVENTS);
    expect(sandbox.listProblemCodes()).toEqual([]);

    const command = readFileSync(join(sandbox.agents.claude, 'commands', 'dream.md'), 'utf8').match(/`(.* status)`/)[1];
    const status = await execa('/bin/sh', ['-c', `${command} --json`], {
      env: { HOME: sandbox.root },
      extendEnv: false,
      reject: false,
    });
    expect(JSON.parse(status.stdout)).not.toHaveProperty('error');
    const filesBefore = readDirectoryFiles(sandbox.root);
    await sandbox.runSetup();
    expect(readDirectoryFiles(sandbox.root)).toEqual(filesBefore);
  });

  test('reports the new sessions and the estimated cost of the first run, without consuming the sessions', async () => {
    const sandbox = createSetupSandbox();
    createClaudeSession().user('Always use pnpm in this repository, never npm.').save(sandbox);
    const { found } = await sandbox.runSetup();
    expect(found).toMatchObject({ sessions: { 'claude-code': 1 }, projects: 1, evidence: 1 });
    expect(found.estimated_usd).toBeGreaterThan(0);
    expect((await sandbox.dream('setup', '--yes')).stdout).toMatch(/1 new session in 1 project[^]*for about \$0\.\d+/);
  });

  test('retains an earlier mode and time unless flags override them', async () => {
    const sandbox = createSetupSandbox();
    await sandbox.runSetup('--mode', 'off', '--time', '5:00');
    expect(await sandbox.runSetup()).toMatchObject({ mode: 'off', schedule: { time: '05:00' } });
    expect(await sandbox.runSetup('--mode', 'shadow')).toMatchObject({ mode: 'shadow' });
  });

  test("stores the shell's key with owner-only permissions, never prints it, and never replaces a stored one", async () => {
    const sandbox = createSetupSandbox();
    sandbox.env.ANTHROPIC_API_KEY = 'dummy-first';
    expect(await sandbox.runSetup('--no-key')).toMatchObject({ key: 'none' });
    const { stdout } = await sandbox.dream('setup', '--yes', '--key');
    expect(stdout).toContain(`stored in ${sandbox.home.env}`);
    expect(stdout).not.toContain('dummy-first');
    expect(statSync(sandbox.home.root).mode & 0o777).toBe(0o700);
    expect(statSync(sandbox.home.env).mode & 0o777).toBe(0o600);
    sandbox.env.ANTHROPIC_API_KEY = 'dummy-second';
    expect(await sandbox.runSetup()).toMatchObject({ key: 'kept' });
    expect(readFileSync(sandbox.home.env, 'utf8')).toContain('dummy-first');
  });

  test.each(['{"model": "opus",}', '// mine\n{}', '[]', '{"hooks": []}', '{"hooks": {"Stop": {}}}'])(
    'rejects settings of %j and writes nothing',
    async (text) => {
      const sandbox = createSetupSandbox();
      writeFile(sandbox.settingsPath, text);
      const filesBefore = readDirectoryFiles(sandbox.root);
      expect(await sandbox.dream('setup', '--yes')).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining(sandbox.settingsPath),
      });
      expect(readDirectoryFiles(sandbox.root)).toEqual(filesBefore);
    },
  );

  test.each(['', `\ufeff${JSON.stringify(USER_SETTINGS)}`])(
    'reads a blank file, and one with a byte order mark',
    async (text) => {
      const sandbox = createSetupSandbox();
      writeFile(sandbox.settingsPath, text);
      await sandbox.runSetup();
      expect(sandbox.listHookEvents()).toEqual(expect.arrayContaining(HOOK_EVENTS));
    },
  );

  test('requires --yes without a terminal', async () => {
    expect(await createSetupSandbox().dream('setup')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('--yes'),
    });
  });

  test('succeeds without a scheduler, and suggests `dream schedule run`', async () => {
    const sandbox = createSetupSandbox([]);
    expect(await sandbox.dream('setup', '--yes')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('dream schedule run'),
    });
    expect(sandbox.listProblemCodes()).toEqual(['not_scheduled']);
  });

  test('installs hooks for Codex if it is detected, and explains its trust prompt', async () => {
    const sandbox = createSetupSandbox();
    mkdirSync(sandbox.agents.codex);
    expect((await sandbox.runSetup('--no-codex', '--no-schedule')).hooks).toEqual([]);
    expect((await sandbox.dream('setup', '--yes', '--no-schedule')).stdout).toContain('until you trust them');
    expect(sandbox.listHookEvents(join(sandbox.agents.codex, 'hooks.json'))).toContain('PostToolUse');
    expect(existsSync(sandbox.agents.claude)).toEqual(false);
    expect(sandbox.state('enabled')).toEqual(null);
  });
});

describe('uninstall', () => {
  test.each([
    ['two spaces', `${JSON.stringify(USER_SETTINGS, null, 2)}\n`],
    ['tabs and CRLF', JSON.stringify(USER_SETTINGS, null, '\t').replaceAll('\n', '\r\n')],
    ['no hooks', '{\n    "model": "opus"\n}\n'],
    ['no keys', '{}\n'],
  ])("restores the agent's directory, for symlinked settings with %s", async (_name, text) => {
    const sandbox = createSetupSandbox();
    const targetPath = writeFile(join(sandbox.agents.claude, 'dotfiles', 'settings.json'), text);
    symlinkSync(targetPath, sandbox.settingsPath);
    writeFile(join(sandbox.agents.claude, 'commands', 'dream.md'), 'My own command.');
    const filesBefore = readDirectoryFiles(sandbox.agents.claude);
    expect((await sandbox.runSetup()).commands.kept).toHaveLength(1);
    expect(sandbox.listHookEvents(targetPath)).toEqual(expect.arrayContaining(HOOK_EVENTS));
    await sandbox.json('uninstall');
    expect(readDirectoryFiles(sandbox.agents.claude)).toEqual(filesBefore);
    expect(lstatSync(sandbox.settingsPath).isSymbolicLink()).toBe(true);
  });

  test('removes the files that setup created and the schedule, and preserves the store', async () => {
    const sandbox = createSetupSandbox();
    await sandbox.runSetup();
    seedLearnings(sandbox.context(), ['Use pnpm.']);
    const storeFiles = readDirectoryFiles(sandbox.home.store);
    await sandbox.json('uninstall');
    expect(
      Object.keys(readDirectoryFiles(sandbox.root)).filter((name) => !/^(?:\.dreaming|fake-bin)\//.test(name)),
    ).toEqual([]);
    expect(readDirectoryFiles(sandbox.home.store)).toEqual(storeFiles);
    expect((await sandbox.dream('uninstall')).stdout).toBe('Nothing was installed.');
  });

  test("preserves a user's hook in Dreaming's group, and works after the home was deleted", async () => {
    const sandbox = createSetupSandbox();
    await sandbox.runSetup();
    const settings = JSON.parse(readFileSync(sandbox.settingsPath, 'utf8'));
    const userHook = { type: 'command', command: 'echo mine' };
    settings.hooks.SessionStart[0].hooks.push(userHook);
    writeFile(sandbox.settingsPath, JSON.stringify(settings));
    rmSync(sandbox.home.root, { recursive: true });
    await sandbox.json('uninstall');
    expect(JSON.parse(readFileSync(sandbox.settingsPath, 'utf8'))).toEqual({
      hooks: { SessionStart: [{ hooks: [userHook] }] },
    });
    expect(existsSync(sandbox.home.root)).toBe(false);
  });
});

test('the PreToolUse hook exists only while a guard is enabled, and only in files that contain the other hooks', async () => {
  const sandbox = createSetupSandbox();
  sandbox.configure({ guard: true });
  expect(syncHooks(sandbox.context())).toEqual([]);
  await sandbox.runSetup();
  expect(sandbox.listHookEvents()).toEqual([...HOOK_EVENTS, 'PreToolUse']);
  sandbox.configure({});
  expect(syncHooks(sandbox.context())).toEqual([sandbox.settingsPath]);
  expect(sandbox.listHookEvents()).toEqual(HOOK_EVENTS);
  seedLearnings(sandbox.context(), [
    { content: 'Use pnpm.', guard: true, trigger: { kind: 'command_prefix', value: 'npm' } },
  ]);
  syncHooks(sandbox.context());
  expect(sandbox.listHookEvents()).toContain('PreToolUse');
  writeFile(sandbox.settingsPath, '{}');
  expect(syncHooks(sandbox.context())).toEqual([]);
});

test('hooks that are missing, are disabled or reference a moved Node binary are reported', async () => {
  const sandbox = createSetupSandbox();
  await sandbox.runSetup();
  const launcher = getLauncherPath(sandbox.home, 'dream-hook');
  writeFile(launcher, readFileSync(launcher, 'utf8').replace(/^node=.*$/m, `node='/missing/it'\\''s/node'`));
  expect(findInstallationProblems(sandbox)).toMatchObject([
    { code: 'hooks_stale', message: expect.stringContaining("/missing/it's/node") },
  ]);
  writeFile(sandbox.settingsPath, JSON.stringify({ disableAllHooks: true }));
  expect(sandbox.listProblemCodes()).toEqual(['hooks_missing', 'hooks_stale']);
  await sandbox.runSetup();
  expect(sandbox.listProblemCodes()).toEqual(['hooks_disabled']);
  writeFile(sandbox.settingsPath, '{');
  expect(sandbox.listProblemCodes()).toEqual(['bad_settings']);
});
