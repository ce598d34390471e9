import type { Command } from 'commander';
import { findLearning } from '../../learnings/find-by-id.ts';
import { openStore } from '../../learnings/store.ts';
import { formatCheckResult } from '../../operations/enforcement-status.ts';
import { editLearning } from '../../operations/manual-edits.ts';
import { formatSingleLine } from '../../text/display.ts';
import { openCliContext, defineCommand, printResult } from '../command.ts';
import { parseLearningFlags, type LearningFlags, addLearningFlags } from '../learning-flags.ts';
import { describeTriggerMatches, printTriggerPreview } from '../trigger-matches.ts';

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'edit <id> [text...]',
    summary: 'Reword a learning, or change its other fields',
    example: 'dream edit 3fa9 "Use pnpm 10, never npm" --guard on',
  });
  addLearningFlags(command).action((id: string, text: string[], flags: LearningFlags) => {
    const content = text.length > 0 ? text.join(' ') : undefined;
    const context = openCliContext(flags);
    if (flags.preview)
      return printTriggerPreview(context.home, flags.project ?? findLearning(openStore(context), id).project, flags);
    const learning = editLearning(context, id, { ...parseLearningFlags(flags), content });
    printResult(flags, learning, () => [
      `Edited ${learning.id}: ${formatSingleLine(learning.content)}`,
      ...describeTriggerMatches(context.home, learning.project, flags),
      ...formatCheckResult(context, learning),
    ]);
  });
}
