import { execa } from 'execa';
import { schedule } from 'node-cron';
import type { Environment } from '../../base/environment.ts';
import { getPackagePath } from '../../base/package-root.ts';
import { buildCronExpressions, type TimeOfDay } from './time.ts';

/** Starts a run if one is due, then one daily at `time`, until `stopSignal` aborts. Runs print to stderr. */
export async function runInForeground(
  environment: Environment,
  time: TimeOfDay,
  stopSignal: AbortSignal,
): Promise<void> {
  let activeRun: Promise<unknown> | null = null;
  const startRun = (...flags: string[]): void => {
    activeRun ??= execa(getPackagePath('bin', 'dream-daily'), flags, {
      env: { ...environment.env, DREAM_HOME: environment.home.root, DREAM_NODE: process.execPath },
      extendEnv: false,
      stdio: ['ignore', 2, 2],
      cancelSignal: stopSignal,
      forceKillAfterDelay: false,
      reject: false,
    }).finally(() => {
      activeRun = null;
    });
  };
  const { nightly, catchUp } = buildCronExpressions(time);
  const tasks = [schedule(nightly, () => startRun()), schedule(catchUp, () => startRun('--if-due'))];
  startRun('--if-due');
  await new Promise((resolve) => stopSignal.addEventListener('abort', resolve));
  for (const task of tasks) await task.destroy();
  await Promise.resolve(activeRun);
}
