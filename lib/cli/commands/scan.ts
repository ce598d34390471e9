import type { Command } from 'commander';
import { type CommonFlags, defineCommand } from '../command.ts';
import { printHistoryReport, addProjectsRootFlag } from '../history-report.ts';

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'scan',
    summary: 'Show the mistakes that your agent repeats and the things that you retype. Needs no key, writes nothing',
    example: 'dream scan --all',
  });
  addProjectsRootFlag(command)
    .option('--all', 'show everything, not just the top five')
    .action(async (flags: CommonFlags & { all?: boolean }) => {
      const { scanHistory } = await import('../../pipeline/scan.ts');
      const { renderScan } = await import('../../reports/scan.ts');
      await printHistoryReport(flags, scanHistory, (result, terminal) =>
        renderScan(result, terminal, flags.all ?? false),
      );
    });
}
