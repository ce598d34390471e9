import type { Command } from 'commander';
import { loadHealthInputs } from '../../health/state.ts';
import { getModelStatus } from '../../model/status.ts';
import { buildStatus } from '../../health/status.ts';
import { formatStatus } from '../../reports/status.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'status',
    summary: 'Show health, the last run, learnings and spend (also plain `dream`)',
    example: 'dream status --json',
  }).action((flags: CommonFlags) => {
    const context = openCliContext(flags);
    const status = { ...buildStatus(context.home, loadHealthInputs(context)), model: getModelStatus(context) };
    printResult(flags, status, () => formatStatus(status, context.home.root));
  });
}
