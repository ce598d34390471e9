import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectoryVariables } from '../../agents/registry.ts';
import type { Environment } from '../../base/environment.ts';
import { DreamError } from '../../base/errors.ts';
import { INSTALL_BASE_URL } from '../../base/schedule-variables.ts';
import { migrateLauncherUrl } from '../../model/credentials.ts';
import { type Installation, readInstallation, updateInstallation } from '../installation.ts';
import { getLauncherPath, quoteShellArgument, writeLauncher } from '../../base/launchers.ts';
import { cron } from './cron.ts';
import { launchd } from './launchd.ts';
import { systemd } from './systemd.ts';
import { DEFAULT_TIME, formatTime, parseTime } from './time.ts';

export type Schedule = NonNullable<Installation['schedule']>;
export type SchedulerName = Schedule['scheduler'];

export interface ScheduleOptions {
  time?: string | undefined;
  scheduler?: SchedulerName | undefined;
}

const SCHEDULERS = { launchd, systemd, cron };
const PREFERRED_SCHEDULERS: SchedulerName[] = process.platform === 'darwin' ? ['launchd'] : ['systemd', 'cron'];
// Schedulers load no shell profile. The API key and its base URL are not among these: they belong in `.env`.
const INHERITED_VARIABLE = /^(?:HOME|PATH|NODE_EXTRA_CA_CERTS|(?:HTTPS?|NO)_PROXY|(?:https?|no)_proxy)$/;

/** Installs the job. Idempotent: a field that `options` omits keeps its previous value. */
export async function installSchedule(
  environment: Environment,
  options: ScheduleOptions,
): Promise<Schedule & { note: string }> {
  const { home } = environment;
  const previous = readInstallation(home).schedule;
  const time = parseTime(options.time ?? previous?.time ?? DEFAULT_TIME);
  const name = await findAvailableScheduler(
    environment,
    options.scheduler ? [options.scheduler] : [...new Set([previous?.scheduler ?? [], PREFERRED_SCHEDULERS].flat())],
  );
  if (previous && previous.scheduler !== name) await SCHEDULERS[previous.scheduler].remove(environment);
  const scheduler = SCHEDULERS[name];
  const schedule = { scheduler: name, time: formatTime(time), files: scheduler.listFiles(environment) };
  migrateLauncherUrl(home);
  writeLauncher(home, 'dream-daily', buildLauncherPreamble(environment));
  // Recorded before installing, so that `removeSchedule` can clean up after a crash.
  updateInstallation(home, { schedule });
  try {
    await scheduler.install(environment, time);
  } catch (error) {
    if (!(await scheduler.isInstalled(environment))) await removeSchedule(environment).catch(() => {});
    throw error;
  }
  return { ...schedule, note: scheduler.note };
}

/** Removes the job. Returns the name of its scheduler, or null if none had it. */
export async function removeSchedule(environment: Environment): Promise<SchedulerName | null> {
  const { home } = environment;
  const recordedName = readInstallation(home).schedule?.scheduler;
  // The home may have been deleted before its job.
  const name = recordedName ?? (await findInstalledScheduler(environment, PREFERRED_SCHEDULERS));
  if (name) await SCHEDULERS[name].remove(environment);
  if (recordedName) updateInstallation(home, { schedule: null });
  migrateLauncherUrl(home);
  rmSync(getLauncherPath(home, 'dream-daily'), { force: true });
  return name;
}

/** `installed` is queried from the scheduler; the other fields come from the installation record. */
export async function getScheduleStatus(environment: Environment): Promise<{ installed: boolean } & Partial<Schedule>> {
  const { schedule } = readInstallation(environment.home);
  return {
    installed: (await findInstalledScheduler(environment, schedule ? [schedule.scheduler] : [])) !== null,
    ...schedule,
  };
}

async function findInstalledScheduler(environment: Environment, names: SchedulerName[]): Promise<SchedulerName | null> {
  for (const name of names) if (await SCHEDULERS[name].isInstalled(environment)) return name;
  return null;
}

async function findAvailableScheduler(environment: Environment, names: SchedulerName[]): Promise<SchedulerName> {
  if (/\p{Cc}/u.test(environment.home.root)) {
    throw new DreamError(
      'bad_path',
      `Expected the home path to have no control characters, which no scheduler accepts, got ${JSON.stringify(environment.home.root)}.`,
      'Choose another --home.',
    );
  }
  for (const name of names) if (await SCHEDULERS[name].isAvailable(environment)) return name;
  throw new DreamError(
    'no_scheduler',
    `No scheduler is available (tried ${names.join(' and ')}).`,
    'Keep `dream schedule run` open instead, or run `dream-daily` from a scheduler of your own.',
  );
}

function buildLauncherPreamble({ home, env }: Environment): string[] {
  const inherited = Object.entries(env).filter(
    ([name, value]) => (INHERITED_VARIABLE.test(name) || listDirectoryVariables().includes(name)) && value,
  );
  if (env.ANTHROPIC_BASE_URL) inherited.push([INSTALL_BASE_URL, env.ANTHROPIC_BASE_URL]);
  return [
    ...inherited.map(([name, value = '']) => `export ${name}=${quoteShellArgument(value)}`),
    'umask 077',
    `mkdir -p ${quoteShellArgument(home.logs)} && exec >${quoteShellArgument(join(home.logs, 'schedule.log'))} 2>&1`,
  ];
}
