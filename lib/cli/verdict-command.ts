import type { Command } from 'commander';
import { recordVerdict } from '../operations/manual-edits.ts';
import { formatSingleLine } from '../text/display.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from './command.ts';

/** Defines `verify`, `contradict` or `deprecate`, which differ only in `verdict` and their messages. */
export function defineVerdictCommand(
  program: Command,
  verdict: 'verify' | 'contradict' | 'deprecate',
  summary: string,
  successLabel: string,
): void {
  defineCommand(program, { usage: `${verdict} <id>`, summary, example: `dream ${verdict} 3fa9` })
    .option('--reason <text>', 'recorded in the history')
    .action((id: string, flags: CommonFlags & { reason?: string }) => {
      const learning = recordVerdict(openCliContext(flags), id, verdict, flags.reason);
      printResult(flags, learning, () => `${successLabel} ${learning.id}: ${formatSingleLine(learning.content)}`);
    });
}
