import type { Command } from 'commander';
import { refreshHealth } from '../../health/state.ts';
import { resumeIntegration } from '../../operations/undo-commands.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'resume',
    summary: 'Resume integration after the circuit breaker suspended it',
    example: 'dream resume',
  }).action((flags: CommonFlags) => {
    const context = openCliContext(flags);
    const resumed = resumeIntegration(context);
    if (resumed) refreshHealth(context);
    printResult(flags, { resumed }, () =>
      resumed ? 'Integration resumes with the next night.' : 'Integration is not suspended.',
    );
  });
}
