import type { Command } from 'commander';
import { rejectProposalAsUser } from '../../operations/proposals.ts';
import { type CommonFlags, openCliContext, defineCommand } from '../command.ts';
import { printTransactions } from '../print-transactions.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'reject <id>',
    summary: 'Reject a proposal, and block it from being proposed again',
    example: 'dream reject 7c1e',
  })
    .option('--reason <text>', 'recorded in the history')
    .action((id: string, flags: CommonFlags & { reason?: string }) => {
      const context = openCliContext(flags);
      printTransactions(flags, context, [rejectProposalAsUser(context, id, flags.reason)]);
    });
}
