import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { createSandbox, createTempDirectory } from '../support/sandbox.ts';
import { installFakeSchedulers } from '../support/schedulers.ts';

const RELEASED_COMMIT = '46f17c3';
const RULE = 'Use pnpm here.';
const GUARDED_RULE = 'Add dependencies with the workspace script.';
/** The calls of one session, in order. A repetition passes, and so does the fourth different call. */
const GUARD_DECISIONS = [
  ['git commit -m "npm install"', 'passed'],
  ['npm install a', 'refused'],
  ['npm install a', 'passed'],
  ['cd /tmp && npm install b', 'refused'],
  ['npm install --dry-run', 'refused'],
  ['npm install c', 'passed'],
];

async function installPackage(sourceDirectory, prefix) {
  const outputDirectory = createTempDirectory();
  const { stdout } = await execa('npm', ['pack', '--silent', '--pack-destination', outputDirectory], {
    cwd: sourceDirectory,
  });
  const flags = ['--global', '--prefix', prefix, '--no-audit', '--no-fund', '--prefer-offline'];
  await execa('npm', ['install', ...flags, join(outputDirectory, stdout.trim())], { cwd: outputDirectory });
}

async function extractRelease() {
  const directory = createTempDirectory();
  await execa('git', ['archive', '--output', join(directory, 'release.tar'), RELEASED_COMMIT], {
    cwd: getPackagePath(),
  });
  await execa('tar', ['-xf', 'release.tar'], { cwd: directory });
  return directory;
}

test('the home, hooks and schedule of the released version work after an in-place upgrade', async () => {
  const prefix = createTempDirectory();
  const sandbox = installFakeSchedulers(createSandbox(), ['crontab']);
  // A scheduler passes no environment variables, so every process uses the system clock.
  delete sandbox.env.DREAM_NOW;
  const cwd = join(sandbox.root, 'shop');
  mkdirSync(cwd);
  cpSync(getPackagePath('fixtures/offline/projects'), sandbox.agents.claudeProjects, { recursive: true });
  const options = { cwd, env: sandbox.env, extendEnv: false };
  const runDream = async (...args) =>
    JSON.parse((await execa(join(prefix, 'bin/dream'), [...args, '--json'], options)).stdout);
  const runWithoutEnvironment = (command, input = '') =>
    execa('/bin/sh', ['-c', command], { ...options, env: {}, input });

  await installPackage(await extractRelease(), prefix);
  await execa(join(prefix, 'bin/dream'), ['setup', '--yes', '--no-key'], options);
  await runDream('add', RULE);
  const { id: guardedId } = await runDream(
    'add',
    GUARDED_RULE,
    '--trigger',
    JSON.stringify({ kind: 'command_prefix', value: 'npm install' }),
  );
  await runDream('edit', guardedId, '--guard', 'on');
  const { hooks } = JSON.parse(readFileSync(join(sandbox.agents.claude, 'settings.json'), 'utf8'));
  const [, scheduledCommand] = /^(?:\S+ ){5}(.*)$/m.exec(sandbox.state('crontab'));
  await runWithoutEnvironment(scheduledCommand);
  const listLearnings = async () =>
    (await runDream('list', '--all', '--project', 'billing')).map(({ id, content }) => ({ id, content }));
  const releasedLearnings = await listLearnings();
  expect(releasedLearnings).toContainEqual(expect.objectContaining({ content: expect.stringContaining('pytest') }));
  const releasedStatus = await runDream('status');
  const listGuardDecisions = async (session_id) => {
    const decisions = [];
    for (const [command] of GUARD_DECISIONS) {
      const payload = { hook_event_name: 'PreToolUse', session_id, cwd, tool_name: 'Bash', tool_input: { command } };
      const input = JSON.stringify(payload);
      const { stdout } = await execa('/bin/sh', ['-c', hooks.PreToolUse[0].hooks[0].command], { ...options, input });
      decisions.push([command, stdout.includes('"deny"') && stdout.includes(GUARDED_RULE) ? 'refused' : 'passed']);
    }
    return decisions;
  };
  expect(await listGuardDecisions('released')).toEqual(GUARD_DECISIONS);

  await installPackage(getPackagePath(), prefix);

  // The hook runs first, as it does when a session starts before any command.
  const hookInput = JSON.stringify({ hook_event_name: 'SessionStart', source: 'startup', session_id: 's', cwd });
  expect(
    (await execa('/bin/sh', ['-c', hooks.SessionStart[0].hooks[0].command], { ...options, input: hookInput })).stdout,
  ).toContain(RULE);
  expect(await listGuardDecisions('upgraded')).toEqual(GUARD_DECISIONS);
  expect(await listLearnings()).toEqual(releasedLearnings);
  await runWithoutEnvironment(scheduledCommand);
  expect(await listGuardDecisions('after a night')).toEqual(GUARD_DECISIONS);
  const status = await runDream('status');
  expect(Date.parse(status.last_success_at)).toBeGreaterThan(Date.parse(releasedStatus.last_success_at));
  expect(status.reasons.filter(({ severity, code }) => severity === 'red' || /^(hooks|schedule)_/.test(code))).toEqual(
    [],
  );
}, 600_000);
