import type { Command } from 'commander';
import { formatLearningDetails } from '../../reports/listings.ts';
import { describeEnforcement } from '../../operations/enforcement-status.ts';
import { findLearning } from '../../learnings/find-by-id.ts';
import { summarizeLearning } from '../../learnings/listing.ts';
import { openStore } from '../../learnings/store.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';
import { getDeliveryScope, readBranchStates } from '../../projects/branch-states.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'show <id>',
    summary: 'Print one learning in full',
    example: 'dream show 3fa9',
  }).action((id: string, flags: CommonFlags) => {
    const context = openCliContext(flags);
    const store = openStore(context);
    const stored = findLearning(store, id);
    const learning = summarizeLearning(stored, store, context.config, context.now());
    const scope = getDeliveryScope(stored, readBranchStates(context.home));
    printResult(flags, { ...learning, scope }, () =>
      formatLearningDetails(learning, scope, describeEnforcement(stored, context.config, store)),
    );
  });
}
