import type { Command } from 'commander';
import { type CommonFlags, defineCommand, showProgress } from '../command.ts';
import { printHistoryReport, addProjectsRootFlag } from '../history-report.ts';

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'backtest',
    summary: 'Replay your history night by night, and count the repeats that would have been warned of. Writes nothing',
    example: 'dream backtest --projects-root ~/.claude/projects',
  });
  addProjectsRootFlag(command).action(async (flags: CommonFlags) => {
    const { runBacktest } = await import('../../pipeline/backtest.ts');
    const { renderBacktest } = await import('../../reports/backtest.ts');
    await printHistoryReport(flags, (activity, config) => runBacktest(activity, config, showProgress), renderBacktest);
  });
}
