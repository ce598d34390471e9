import type { Command } from 'commander';
import { formatCheckResult } from '../../operations/enforcement-status.ts';
import { addLearning } from '../../operations/manual-edits.ts';
import { openProjectRegistry } from '../../projects/registry.ts';
import { formatSingleLine } from '../../text/display.ts';
import { openCliContext, defineCommand, printResult } from '../command.ts';
import { parseLearningFlags, type LearningFlags, addLearningFlags } from '../learning-flags.ts';
import { describeTriggerMatches, printTriggerPreview } from '../trigger-matches.ts';
import { recordRootCommits } from '../../projects/root-commits.ts';

export function registerCommand(program: Command): void {
  const command = defineCommand(program, {
    usage: 'add <text...>',
    summary: "Add a learning to the current directory's project. It is live immediately",
    example: `dream add "Use pnpm, not npm" --trigger '{"kind":"command_prefix","value":"npm"}'`,
  });
  addLearningFlags(command).action(async (text: string[], flags: LearningFlags) => {
    const context = openCliContext(flags);
    const projects = openProjectRegistry(context.home);
    const fields = parseLearningFlags(flags);
    const project = fields.project ?? projects.resolve(process.cwd());
    if (flags.preview) return printTriggerPreview(context.home, project, flags);
    projects.save();
    await recordRootCommits(context);
    const learning = addLearning(context, { ...fields, project, content: text.join(' ') });
    const { id, content } = learning;
    printResult(flags, { id }, () => [
      `Added ${id} to ${formatSingleLine(project)}: ${formatSingleLine(content)}`,
      ...describeTriggerMatches(context.home, project, flags),
      ...formatCheckResult(context, learning),
    ]);
  });
}
