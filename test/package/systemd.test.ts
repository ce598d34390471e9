import { existsSync, readFileSync } from 'node:fs';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createSandboxWithSpecialPaths, runAndListRunStates } from '../support/schedulers.ts';

test.runIf(process.platform === 'linux')('systemd accepts the units, and their command runs the pipeline', async () => {
  const sandbox = createSandboxWithSpecialPaths('systemctl');
  const { files } = await sandbox.json('schedule', 'install');
  const env = { HOME: sandbox.root, XDG_RUNTIME_DIR: sandbox.root, PATH: '/usr/bin:/bin' };
  const verifyUnits = (extraEnv) =>
    execa('systemd-analyze', ['--user', 'verify', ...files], {
      env: { ...env, ...extraEnv },
      extendEnv: false,
      all: true,
    });
  expect((await verifyUnits()).all).toBe('');
  expect(readFileSync(files[1], 'utf8')).toMatch(/OnCalendar=\*-\*-\* 03:30:00\nPersistent=true/);
  // The debug dump shows the parsed command, shell-quoted. systemd unescapes `$$` only when it starts the unit.
  const [, command] = /Command Line: (.*dream-daily.*)/.exec((await verifyUnits({ SYSTEMD_LOG_LEVEL: 'debug' })).all);
  expect(await runAndListRunStates(sandbox, ['/bin/sh', '-c', command.replaceAll('\\$\\$', '\\$')])).toEqual([
    'completed',
  ]);
  expect(await sandbox.json('schedule', 'status')).toMatchObject({
    installed: true,
    scheduler: 'systemd',
    time: '03:30',
  });
  await sandbox.json('schedule', 'remove');
  expect(sandbox.state('enabled')).toBeNull();
  expect(files).toHaveLength(2);
  for (const path of files) expect(existsSync(path), path).toBe(false);
});
