import type { Command } from 'commander';
import { formatUtcDay } from '../../base/clock.ts';
import { parseDayOption } from '../../pipeline/options.ts';
import { buildScorecard } from '../../health/scorecard.ts';
import { renderScorecard } from '../../reports/scorecard.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';
import { formatReport } from '../report-text.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'scorecard [week]',
    summary: 'Show whether mistakes stopped, and the seven days that end on a date (default: today)',
    example: 'dream scorecard 2027-01-10',
  }).action((week: string | undefined, flags: CommonFlags) => {
    const context = openCliContext(flags);
    const scorecard = buildScorecard(
      context,
      week === undefined ? formatUtcDay(context.now()) : parseDayOption('[week]', week),
    );
    printResult(flags, scorecard, () => formatReport(renderScorecard(scorecard)));
  });
}
