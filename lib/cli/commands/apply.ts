import type { Command } from 'commander';
import { applyProposalAsUser } from '../../operations/proposals.ts';
import { type CommonFlags, openCliContext, defineCommand } from '../command.ts';
import { printTransactions } from '../print-transactions.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'apply <id>',
    summary: 'Apply a proposal now',
    example: 'dream apply 7c1e',
  }).action((id: string, flags: CommonFlags) => {
    const context = openCliContext(flags);
    printTransactions(flags, context, [applyProposalAsUser(context, id)]);
  });
}
