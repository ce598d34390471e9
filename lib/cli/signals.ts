import { convertProcessSignalToExitCode } from 'node:util';

const PARENT_POLL_INTERVAL_MS = 50;

/** Aborts on SIGINT, SIGTERM or SIGHUP, and sets the conventional exit code for that signal. */
export function createStopSignal(): AbortSignal {
  const controller = new AbortController();
  for (const signalName of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signalName, () => {
      if (!controller.signal.aborted) process.exitCode = convertProcessSignalToExitCode(signalName);
      controller.abort();
    });
  }
  return controller.signal;
}

/** Kills this process when its parent exits. An orphan would keep the run lock and block the next run. */
export function exitWithParent(): void {
  const parentPid = process.ppid;
  setInterval(() => {
    if (process.ppid !== parentPid) process.kill(process.pid, 'SIGKILL');
  }, PARENT_POLL_INTERVAL_MS).unref();
}
