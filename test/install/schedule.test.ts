import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { validate } from 'node-cron';
import { parse } from 'plist';
import { expect, test } from 'vitest';
import { readRuns } from '../../lib/runs/storage.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createSandboxWithSpecialPaths, installFakeSchedulers, runAndListRunStates } from '../support/schedulers.ts';

test('the plist parses, and its command starts a due run with an empty environment', async () => {
  const sandbox = createSandboxWithSpecialPaths('launchctl');
  await sandbox.json('schedule', 'install', '--scheduler', 'launchd', '--time', '1:00');
  const { files } = await sandbox.json('schedule', 'install', '--time', '23:05');
  const job = parse(sandbox.state('loaded'));
  expect(job).toMatchObject({ RunAtLoad: true, Label: expect.stringMatching(/^local\.dreaming-\w+$/) });
  expect(job.StartCalendarInterval.slice(0, 2)).toEqual([23, 0].map((Hour) => ({ Hour, Minute: 5 })));
  expect(await runAndListRunStates(sandbox, job.ProgramArguments)).toEqual(['completed']);
  expect(await runAndListRunStates(sandbox, job.ProgramArguments)).toEqual(['completed']);
  expect(await sandbox.json('schedule', 'remove')).toEqual({ removed: 'launchd' });
  expect(sandbox.state('loaded')).toBeNull();
  expect(existsSync(files[0])).toBe(false);
});

// After `bootout`, the job stays loaded for two more queries, as a running job does until it exits.
const SLOW_LAUNCHCTL = `case $1:$2 in
  bootstrap:*) [ -f "$HOME/loaded" ] && exit 5; cat "$3" >"$HOME/loaded" ;;
  bootout:*) [ -f "$HOME/loaded" ] && : >"$HOME/exiting-1" && : >"$HOME/exiting-2" && : >"$HOME/terminated" ;;
  print:gui/*/*)
    if [ -f "$HOME/exiting-1" ]; then rm "$HOME/exiting-1"
    elif [ -f "$HOME/exiting-2" ]; then rm "$HOME/exiting-2" "$HOME/loaded"
    else [ -f "$HOME/loaded" ]; fi ;;
esac`;

test('reinstalling reloads a running launchd job only if its plist changed, and waits for it to exit', async () => {
  const sandbox = installFakeSchedulers(createSandbox(), ['launchctl'], { launchctl: SLOW_LAUNCHCTL });
  await sandbox.json('schedule', 'install', '--scheduler', 'launchd');
  await sandbox.json('schedule', 'install');
  expect(sandbox.state('terminated')).toBeNull();
  await sandbox.json('schedule', 'install', '--time', '01:00');
  expect(parse(sandbox.state('loaded')).StartCalendarInterval[0]).toEqual({ Hour: 1, Minute: 0 });
});

test('the systemd timer has hourly catch-up checks, which start a run only if one is due', async () => {
  const sandbox = installFakeSchedulers(createSandbox(), ['systemctl']);
  const { files } = await sandbox.json('schedule', 'install', '--scheduler', 'systemd', '--time', '22:15');
  const [service, timer] = files.map((path) => readFileSync(path, 'utf8'));
  expect(service).toMatch(/^ExecStart=.* --if-due$/m);
  expect(timer).toMatch(/^OnCalendar=\S+ 23,0,1,[\d,]+,16:15:00$/m);
});

test("the cron lines start a run, catch up only when one is due, and preserve the user's lines", async () => {
  const sandbox = createSandboxWithSpecialPaths('crontab');
  const userCrontab = Buffer.from('MAILTO=me\n# caf\xe9\n0 * * * * backup # dreaming\n', 'latin1');
  writeFile(join(sandbox.root, 'crontab'), userCrontab);
  await sandbox.json('schedule', 'install', '--scheduler', 'cron', '--time', '02:00');
  await sandbox.json('schedule', 'install', '--time', '04:15');
  const jobs = sandbox
    .state('crontab')
    .split('\n')
    .slice(3, -1)
    .map((line) => /^((?:\S+ ){5})(.*)$/.exec(line));
  expect(jobs.map(([, cronExpression]) => validate(cronExpression.trim()) && cronExpression.slice(0, 8))).toEqual([
    '15 4 * *',
    '15 5,6,7',
  ]);
  // Cron truncates a command at an unescaped `%`, and removes the backslash of an escaped one.
  const [nightlyArgs, catchUpArgs] = jobs.map(([, , line]) => [
    '/bin/sh',
    '-c',
    line.split(/(?<!\\)%/)[0].replaceAll('\\%', '%'),
  ]);
  expect(await runAndListRunStates(sandbox, catchUpArgs)).toEqual(['completed']);
  expect(await runAndListRunStates(sandbox, catchUpArgs)).toEqual(['completed']);
  expect(await runAndListRunStates(sandbox, nightlyArgs)).toEqual(['completed', 'completed']);
  await sandbox.json('schedule', 'remove');
  expect(readFileSync(join(sandbox.root, 'crontab'))).toEqual(userCrontab);
});

test('a scheduled run inherits the agent directories and the proxy, and no file outside the home contains a secret', async () => {
  const sandbox = installFakeSchedulers(createSandbox(), ['crontab']);
  const inheritedEnv = { CLAUDE_CONFIG_DIR: join(sandbox.root, 'work'), https_proxy: 'http://me:hunter2@127.0.0.1:1' };
  Object.assign(sandbox.env, inheritedEnv, { ANTHROPIC_API_KEY: 'dummy-key' });
  await sandbox.json('schedule', 'install', '--scheduler', 'cron');
  const findFilesContaining = (text) =>
    Object.entries(readDirectoryFiles(sandbox.root)).flatMap(([name, content]) =>
      content.includes(text) ? [name] : [],
    );
  for (const value of Object.values(inheritedEnv))
    expect(findFilesContaining(value)).toEqual(['.dreaming/bin/dream-daily']);
  expect(findFilesContaining('dummy-key')).toEqual([]);
});

test('a crontab that cannot be read is never overwritten', async () => {
  const crontab = `[ "$1" = -l ] && { echo 'Permission denied' >&2; exit 1; }; cat >"$HOME/crontab"`;
  const sandbox = installFakeSchedulers(createSandbox(), ['crontab'], { crontab });
  const result = await sandbox.dream('schedule', 'install', '--scheduler', 'cron');
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('dream schedule run') });
  expect(sandbox.state('crontab')).toBeNull();
});

test('a failed install reports the stderr of the scheduler and records no schedule', async () => {
  const systemctl = `case $2 in enable|is-enabled) echo 'Unit is masked' >&2; exit 1 ;; esac`;
  const sandbox = installFakeSchedulers(createSandbox(), ['systemctl'], { systemctl });
  expect((await sandbox.dream('schedule', 'install', '--scheduler', 'systemd')).stderr).toContain('Unit is masked');
  expect(await sandbox.json('schedule', 'status')).toEqual({ installed: false });
});

test.runIf(process.platform === 'linux')(
  'cron is the fallback without a systemd session, and its job is removable after the home is deleted',
  async () => {
    const sandbox = installFakeSchedulers(createSandbox(), ['systemctl', 'crontab'], { systemctl: 'exit 1' });
    expect(await sandbox.json('schedule', 'install')).toMatchObject({ scheduler: 'cron' });
    rmSync(sandbox.home.root, { recursive: true });
    expect(await sandbox.json('schedule', 'remove')).toEqual({ removed: 'cron' });
    expect(sandbox.state('crontab')).toBe('');
  },
);

test('a change of scheduler leaves one job', async () => {
  const sandbox = installFakeSchedulers(createSandbox(), ['systemctl', 'crontab']);
  await sandbox.json('schedule', 'install', '--scheduler', 'cron');
  await sandbox.json('schedule', 'install', '--scheduler', 'systemd');
  expect(sandbox.state('crontab')).toBe('');
  expect(sandbox.state('enabled')).toBe('dreaming.timer\n');
});

test.each(['24:00', '3pm', '3:5'])('%s is rejected as a time', async (time) => {
  const result = await installFakeSchedulers(createSandbox(), []).dream('schedule', 'install', '--time', time);
  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(`HH:MM format, got "${time}"`) });
});

test('`schedule run` catches up immediately, and exits on SIGTERM', async () => {
  const sandbox = createSandbox();
  const subprocess = sandbox.dream('schedule', 'run');
  await expect.poll(() => readRuns(sandbox.home).runs[0]?.state, { timeout: 120_000 }).toBe('completed');
  subprocess.kill('SIGTERM');
  expect((await subprocess).exitCode).toBe(0);
});
