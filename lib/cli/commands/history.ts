import type { Command } from 'commander';
import { formatTransactionDetails } from '../../reports/listings.ts';
import { findLearning } from '../../learnings/find-by-id.ts';
import { openStore } from '../../learnings/store.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

const MAX_PRINTED_ENTRIES = 50;

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'history [id]',
    summary: "Print the journal, or one learning's part of it, oldest first",
    example: 'dream history 3fa9',
  })
    .option('--all', `print more than the last ${MAX_PRINTED_ENTRIES} entries`)
    .action((id: string | undefined, flags: CommonFlags & { all?: boolean }) => {
      const store = openStore(openCliContext(flags));
      const history = id === undefined ? store.transactions : store.listHistory(findLearning(store, id).id);
      const printed = flags.all ? history : history.slice(-MAX_PRINTED_ENTRIES);
      printResult(flags, history, () => [
        ...(history.length === 0 ? ['The journal is empty.'] : []),
        ...(printed.length < history.length
          ? [`${history.length - printed.length} earlier entries; --all prints them.`]
          : []),
        ...printed.flatMap((transaction) => formatTransactionDetails(transaction, store)),
      ]);
    });
}
