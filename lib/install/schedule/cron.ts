import type { Environment } from '../../base/environment.ts';
import { getLauncherPath, quoteShellArgument } from '../../base/launchers.ts';
import {
  type SchedulerCommandResult,
  runSchedulerCommand,
  runSchedulerCommandOrThrow,
  fillTemplate,
  getJobName,
  type Scheduler,
  createSchedulerError,
} from './scheduler.ts';
import { buildCronExpressions } from './time.ts';

const LIST_COMMAND = ['crontab', '-l'];
// The second alternative is BusyBox's message.
const NO_CRONTAB = /no crontab for|can't open .*No such file/i;

export const cron: Scheduler = {
  note: 'A night that was missed is caught up by an hourly check.',
  listFiles: () => [],
  isAvailable: async (environment) => isReadable(await runSchedulerCommand(environment, LIST_COMMAND)),
  isInstalled: async (environment) =>
    createJobLinesRegex(environment).test((await runSchedulerCommand(environment, LIST_COMMAND)).stdout),

  async install(environment, time) {
    const launcher = quoteCronArgument(getLauncherPath(environment.home, 'dream-daily'));
    const lines = fillTemplate('dreaming.cron', {
      ...buildCronExpressions(time),
      launcher,
      name: getJobName(environment),
    });
    await replaceJobLines(environment, Buffer.from(lines).toString('latin1'));
  },

  remove: (environment) => replaceJobLines(environment, ''),
};

async function replaceJobLines(environment: Environment, lines: string): Promise<void> {
  const crontab = await runSchedulerCommand(environment, LIST_COMMAND);
  // Treating a failed read as an empty crontab would delete the user's other jobs.
  if (!isReadable(crontab)) throw createSchedulerError(LIST_COMMAND, crontab);
  const otherLines = crontab.stdout.replace(createJobLinesRegex(environment), '').replace(/[^\n]$/, '$&\n');
  if (otherLines + lines !== crontab.stdout)
    await runSchedulerCommandOrThrow(environment, ['crontab', '-'], otherLines + lines);
}

function isReadable({ ok, errorMessage }: SchedulerCommandResult): boolean {
  return ok || NO_CRONTAB.test(errorMessage);
}

function createJobLinesRegex(environment: Environment): RegExp {
  return new RegExp(`^.*dream-daily.* # ${getJobName(environment)}$\\n?`, 'gm');
}

// Cron ends a command at `%`. Outside quotes, `\%` is correct whether or not cron removes the backslash.
function quoteCronArgument(text: string): string {
  return text
    .split('%')
    .map((part) => quoteShellArgument(part))
    .join('\\%');
}
