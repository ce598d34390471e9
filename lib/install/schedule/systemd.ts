import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../base/environment.ts';
import { writeFileAtomic } from '../../base/write.ts';
import { getLauncherPath } from '../../base/launchers.ts';
import {
  runSchedulerCommand,
  runSchedulerCommandOrThrow,
  fillTemplate,
  getJobName,
  type Scheduler,
} from './scheduler.ts';
import { formatTime, listCatchUpHours, type TimeOfDay } from './time.ts';

const SYSTEMCTL = ['systemctl', '--user'];

export const systemd: Scheduler = {
  note: 'A missed night runs at login or at an hourly check. `loginctl enable-linger` lets nights run while you are logged out.',
  listFiles: (environment) => [getUnitPath(environment, 'service'), getUnitPath(environment, 'timer')],
  isAvailable: async (environment) => (await runSchedulerCommand(environment, [...SYSTEMCTL, 'show-environment'])).ok,
  isInstalled: async (environment) =>
    (await runSchedulerCommand(environment, [...SYSTEMCTL, 'is-enabled', getTimerName(environment)])).ok,

  async install(environment, time) {
    const launcher = quoteUnitArgument(getLauncherPath(environment.home, 'dream-daily'));
    writeFileAtomic(getUnitPath(environment, 'service'), fillTemplate('dreaming.service', { launcher }));
    writeFileAtomic(getUnitPath(environment, 'timer'), renderTimer(time));
    await runSchedulerCommandOrThrow(environment, [...SYSTEMCTL, 'daemon-reload']);
    await runSchedulerCommandOrThrow(environment, [...SYSTEMCTL, 'enable', '--now', getTimerName(environment)]);
  },

  async remove(environment) {
    await runSchedulerCommand(environment, [...SYSTEMCTL, 'disable', '--now', getTimerName(environment)]);
    for (const file of systemd.listFiles(environment)) rmSync(file, { force: true });
    await runSchedulerCommand(environment, [...SYSTEMCTL, 'daemon-reload']);
  },
};

// The service runs only if due, so the catch-up hours retry a run that failed or was interrupted.
function renderTimer(time: TimeOfDay): string {
  const catchUp = `${listCatchUpHours(time).join(',')}:${time.minute}`;
  return fillTemplate('dreaming.timer', { time: formatTime(time), catchUp });
}

// The launcher is an argument of /bin/sh, because systemd refuses quotes and backslashes in a program's own path.
function quoteUnitArgument(text: string): string {
  return `"${text.replace(/["\\]/g, '\\$&').replace(/[%$]/g, '$&$&')}"`;
}

function getTimerName(environment: Environment): string {
  return `${getJobName(environment)}.timer`;
}

function getUnitPath(environment: Environment, kind: 'service' | 'timer'): string {
  const configDirectory = environment.env.XDG_CONFIG_HOME || join(environment.userHome, '.config');
  return join(configDirectory, 'systemd', 'user', `${getJobName(environment)}.${kind}`);
}
