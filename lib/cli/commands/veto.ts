import type { Command } from 'commander';
import { vetoLearning } from '../../operations/undo-commands.ts';
import { type CommonFlags, openCliContext, defineCommand } from '../command.ts';
import { printTransactions } from '../print-transactions.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'veto <id>',
    summary: 'Stop delivering a learning, and block it. What it replaced is restored',
    example: 'dream veto 3fa9',
  })
    .option('--reason <text>', 'recorded in the history')
    .action((id: string, flags: CommonFlags & { reason?: string }) => {
      const context = openCliContext(flags);
      printTransactions(flags, context, vetoLearning(context, id, flags.reason));
    });
}
