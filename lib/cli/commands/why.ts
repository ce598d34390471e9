import type { Command } from 'commander';
import { explainLearning, formatExplanation } from '../../operations/why.ts';
import { findLearning } from '../../learnings/find-by-id.ts';
import { hasCheck, replayLearnings } from '../../recurrence/replay-learnings.ts';
import { openStore } from '../../learnings/store.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'why <id>',
    summary: 'Explain a learning: its quotes, sessions, scores, run and prompt',
    example: 'dream why 3fa9',
  }).action((id: string, flags: CommonFlags) => {
    const context = openCliContext(flags);
    const store = openStore(context);
    const [replay] = replayLearnings(context.home, [findLearning(store, id)].filter(hasCheck), context.now());
    const explanation = { ...explainLearning(context, id, store), replay: replay?.summary };
    printResult(flags, explanation, () => formatExplanation(explanation, store));
  });
}
