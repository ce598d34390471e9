import type { Command } from 'commander';
import { restoreLearning } from '../../operations/undo-commands.ts';
import { type CommonFlags, openCliContext, defineCommand } from '../command.ts';
import { printTransactions } from '../print-transactions.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'restore <id>',
    summary: 'Restore a learning that was vetoed, retired, replaced or merged. Its successor is removed',
    example: 'dream restore 3fa9',
  }).action((id: string, flags: CommonFlags) => {
    const context = openCliContext(flags);
    printTransactions(flags, context, restoreLearning(context, id));
  });
}
