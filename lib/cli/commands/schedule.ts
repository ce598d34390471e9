import { type Command, Option } from 'commander';
import type { ScheduleOptions } from '../../install/schedule/install.ts';
import { DEFAULT_TIME, formatTime, parseTime } from '../../install/schedule/time.ts';
import { type CommonFlags, openCliContext, defineCommand, resolveCliEnvironment, printResult } from '../command.ts';

export function registerCommand(program: Command): void {
  const parent = program
    .command('schedule')
    .description('Manage the schedule of the nightly run')
    .addHelpText('after', '\nExample:\n  dream schedule install --time 02:00');

  defineCommand(parent, {
    usage: 'install',
    summary: 'Schedule the nightly run with launchd, a systemd user timer or cron',
    example: 'dream schedule install --time 02:00',
  })
    .option('--time <HH:MM>', `local time of day (default: the current schedule's, else ${DEFAULT_TIME})`)
    .addOption(new Option('--scheduler <name>', 'the scheduler to use').choices(['launchd', 'systemd', 'cron']))
    .action(runInstallCommand);

  defineCommand(parent, {
    usage: 'remove',
    summary: 'Remove the schedule',
    example: 'dream schedule remove',
  }).action(runRemoveCommand);

  defineCommand(parent, {
    usage: 'status',
    summary: 'Ask the scheduler whether the nightly run is scheduled',
    example: 'dream schedule status',
  }).action(runStatusCommand);

  defineCommand(parent, {
    usage: 'run',
    summary: 'Stay in the foreground and run each night, where there is no scheduler',
    example: 'dream schedule run --time 02:00',
  })
    .option('--time <HH:MM>', 'local time of day', DEFAULT_TIME)
    .action(runForegroundCommand);
}

async function runInstallCommand(flags: CommonFlags & ScheduleOptions): Promise<void> {
  const { installSchedule } = await import('../../install/schedule/install.ts');
  const result = await installSchedule(resolveCliEnvironment(flags), flags);
  printResult(flags, result, () => [`The night runs at ${result.time} (${result.scheduler}).`, result.note]);
}

async function runRemoveCommand(flags: CommonFlags): Promise<void> {
  const { removeSchedule } = await import('../../install/schedule/install.ts');
  const removed = await removeSchedule(resolveCliEnvironment(flags));
  printResult(flags, { removed }, () => (removed ? `Removed the ${removed} job.` : 'No night was scheduled.'));
}

async function runStatusCommand(flags: CommonFlags): Promise<void> {
  const { getScheduleStatus } = await import('../../install/schedule/install.ts');
  const result = await getScheduleStatus(resolveCliEnvironment(flags));
  printResult(flags, result, () =>
    result.installed
      ? [`The night runs at ${result.time} (${result.scheduler}).`, ...(result.files ?? [])]
      : 'No night is scheduled. Run `dream schedule install`.',
  );
}

async function runForegroundCommand(flags: CommonFlags & { time: string }): Promise<void> {
  const context = openCliContext(flags);
  const time = parseTime(flags.time);
  const { runInForeground } = await import('../../install/schedule/foreground.ts');
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => controller.abort());
  printResult(flags, { time: formatTime(time) }, () => `The night runs at ${formatTime(time)} until you press Ctrl-C.`);
  await runInForeground(context, time, controller.signal);
}
