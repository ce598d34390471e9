import type { Command } from 'commander';
import { revertBatch } from '../../operations/undo-commands.ts';
import { type CommonFlags, openCliContext, defineCommand } from '../command.ts';
import { printTransactions } from '../print-transactions.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'revert <batch>',
    summary: 'Undo a batch, a consolidation or one change',
    example: 'dream revert 2027-01-04.3fa9c1',
  })
    .option('--reason <text>', 'recorded in the history')
    .action((batch: string, flags: CommonFlags & { reason?: string }) => {
      const context = openCliContext(flags);
      printTransactions(flags, context, revertBatch(context, batch, flags.reason));
    });
}
