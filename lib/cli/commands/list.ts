import type { Command } from 'commander';
import { formatLearningSummary } from '../../reports/listings.ts';
import { listLearnings } from '../../operations/search.ts';
import { openStore } from '../../learnings/store.ts';
import { formatCount } from '../../text/display.ts';
import { openCliContext, defineCommand, printResult } from '../command.ts';
import { type FilterFlags, addFilterFlags } from '../filter-flags.ts';

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'list',
    summary: 'List the live learnings',
    example: 'dream list --project acme-shop --all',
  });
  addFilterFlags(command).action((flags: FilterFlags) => {
    const context = openCliContext(flags);
    const store = openStore(context);
    const learnings = listLearnings(context, flags, store);
    printResult(flags, learnings, () => {
      const hasPendingActivation =
        !flags.all && store.transactions.some((transaction) => store.isPendingActivation(transaction));
      const pendingCount = hasPendingActivation ? store.listHeads().length - store.listVisible().length : 0;
      return [
        ...(learnings.length > 0
          ? learnings.map(formatLearningSummary)
          : ['No live learnings. `dream add <text>` writes one.']),
        ...(pendingCount > 0
          ? [`${formatCount(pendingCount, 'new learning dwells', 'new learnings dwell')}; --all shows them.`]
          : []),
      ];
    });
  });
}
