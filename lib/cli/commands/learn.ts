import { type Command, Option } from 'commander';
import { formatStepDetails } from '../../reports/steps.ts';
import { type CommonFlags, defineCommand, openCliContext, printResult, showProgress } from '../command.ts';

interface LearnFlags extends CommonFlags {
  /** Set by the hooks. */
  requested?: boolean;
}

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'learn',
    summary: 'Learn from what is new in your sessions now, without waiting for the night',
    example: 'dream learn',
  })
    .addOption(new Option('--requested').hideHelp())
    .action(async (flags: LearnFlags) => {
      const context = openCliContext(flags);
      const { runLearn, serveLearnRequests } = await import('../../pipeline/learn.ts');
      if (flags.requested) return serveLearnRequests(context, () => process.exit(1));
      const run = await runLearn(context, showProgress);
      showProgress('');
      if (run.state === 'failed') process.exitCode = 1;
      printResult(flags, { run }, () => run.steps.flatMap(formatStepDetails));
    });
}
