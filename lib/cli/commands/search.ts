import type { Command } from 'commander';
import { formatLearningSummary } from '../../reports/listings.ts';
import { searchLearnings } from '../../operations/search.ts';
import { openCliContext, defineCommand, printResult } from '../command.ts';
import { type FilterFlags, addFilterFlags } from '../filter-flags.ts';

const MAX_PRINTED_RESULTS = 20;

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'search <words...>',
    summary: 'Find learnings, best match first',
    example: 'dream search release changelog',
  });
  addFilterFlags(command).action((query: string[], flags: FilterFlags) => {
    const matches = searchLearnings(openCliContext(flags), query.join(' '), flags);
    const truncationNotice =
      matches.length > MAX_PRINTED_RESULTS
        ? [`and ${matches.length - MAX_PRINTED_RESULTS} more; --json prints all.`]
        : [];
    printResult(flags, matches, () =>
      matches.length > 0
        ? [...matches.slice(0, MAX_PRINTED_RESULTS).map(formatLearningSummary), ...truncationNotice]
        : 'No learning matches.',
    );
  });
}
