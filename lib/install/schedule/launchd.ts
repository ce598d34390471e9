import { rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../../base/environment.ts';
import { readText } from '../../base/read.ts';
import { writeFileAtomic } from '../../base/write.ts';
import { getLauncherPath } from '../../base/launchers.ts';
import {
  createSchedulerError,
  runSchedulerCommand,
  runSchedulerCommandOrThrow,
  fillTemplate,
  getJobName,
  type Scheduler,
} from './scheduler.ts';
import { listCatchUpHours, type TimeOfDay } from './time.ts';

// launchd sends SIGKILL to a job that has not exited 20 seconds after SIGTERM.
const UNLOAD_TIMEOUT_MS = 30_000;
const POLL_INTERVAL_MS = 200;

export const launchd: Scheduler = {
  note: 'A night that is due starts now, at login or within the hour.',
  listFiles: (environment) => [getPlistPath(environment)],
  isAvailable: async (environment) =>
    (await runSchedulerCommand(environment, ['launchctl', 'print', getDomainTarget()])).ok,
  isInstalled: async (environment) =>
    (await runSchedulerCommand(environment, ['launchctl', 'print', getServiceTarget(environment)])).ok,

  async install(environment, time) {
    const plist = renderPlist(environment, time);
    // Unloading would terminate a run in progress.
    if (readText(getPlistPath(environment)) === plist && (await launchd.isInstalled(environment))) return;
    await unloadJob(environment);
    writeFileAtomic(getPlistPath(environment), plist);
    await runSchedulerCommandOrThrow(environment, [
      'launchctl',
      'bootstrap',
      getDomainTarget(),
      getPlistPath(environment),
    ]);
  },

  async remove(environment) {
    await unloadJob(environment);
    rmSync(getPlistPath(environment), { force: true });
  },
};

// `bootout` returns before a running job has exited, and `bootstrap` fails until it has.
async function unloadJob(environment: Environment): Promise<void> {
  const command = ['launchctl', 'bootout', getServiceTarget(environment)];
  const result = await runSchedulerCommand(environment, command);
  const deadline = performance.now() + UNLOAD_TIMEOUT_MS;
  while (await launchd.isInstalled(environment)) {
    if (performance.now() > deadline) {
      const errorMessage = `the job is still loaded after ${UNLOAD_TIMEOUT_MS} ms. ${result.errorMessage}`.trim();
      throw createSchedulerError(command, { ...result, errorMessage });
    }
    await sleep(POLL_INTERVAL_MS);
  }
}

// A launchd job has one command, so the start at `time` also runs only if due. The catch-up hours retry a skipped run.
function renderPlist(environment: Environment, time: TimeOfDay): string {
  const times = [time.hour, ...listCatchUpHours(time)].map(
    (hour) =>
      `<dict><key>Hour</key><integer>${hour}</integer><key>Minute</key><integer>${time.minute}</integer></dict>`,
  );
  return fillTemplate('dreaming.plist', {
    label: getLabel(environment),
    launcher: getLauncherPath(environment.home, 'dream-daily').replace(
      /[&<>]/g,
      (character) => `&#${character.charCodeAt(0)};`,
    ),
    times: times.join('\n    '),
  });
}

function getLabel(environment: Environment): string {
  return `local.${getJobName(environment)}`;
}

function getDomainTarget(): string {
  return `gui/${userInfo().uid}`;
}

function getServiceTarget(environment: Environment): string {
  return `${getDomainTarget()}/${getLabel(environment)}`;
}

function getPlistPath(environment: Environment): string {
  return join(environment.userHome, 'Library', 'LaunchAgents', `${getLabel(environment)}.plist`);
}
