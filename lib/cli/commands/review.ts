import type { Command } from 'commander';
import { formatTransactionSummary } from '../../reports/listings.ts';
import { formatScore } from '../../reports/format.ts';
import { listRecentChanges, REVIEW_DAYS } from '../../operations/recent.ts';
import { openStore } from '../../learnings/store.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'review',
    summary: `Show what the last ${REVIEW_DAYS} nights changed, and what still dwells`,
    example: 'dream review',
  }).action((flags: CommonFlags) => {
    const context = openCliContext(flags);
    const store = openStore(context);
    const recent = listRecentChanges(store, context.now());
    printResult(flags, recent, () => [
      ...recent.batches.flatMap(({ batch, changes }) => [
        `Batch ${batch}`,
        ...changes.flatMap((change) => [
          `  ${formatTransactionSummary(change, store)}`,
          ...(change.decision?.eligibility ? [`      ${formatScore(change.decision.eligibility)}`] : []),
        ]),
      ]),
      ...(recent.anomalies.length > 0 ? ['Anomalies'] : []),
      ...recent.anomalies.map((anomaly) => `  ${formatTransactionSummary(anomaly, store)}`),
      recent.batches.length > 0
        ? '`dream veto <learning>` removes a learning, and `dream revert <id>` undoes one change or a whole batch.'
        : `Nothing was integrated in the last ${REVIEW_DAYS} days, and nothing dwells.`,
    ]);
  });
}
