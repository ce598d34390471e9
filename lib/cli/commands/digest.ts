import type { Command } from 'commander';
import { findDigest } from '../../reports/digest-file.ts';
import { parseDayOption } from '../../pipeline/options.ts';
import { type CommonFlags, defineCommand, resolveCliEnvironment, printResult } from '../command.ts';
import { formatReport } from '../report-text.ts';

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'digest [date]',
    summary: 'Print the digest of a UTC date, or else of a local one; by default the last',
    example: 'dream digest 2027-01-04',
  }).action(async (date: string | undefined, flags: CommonFlags) => {
    const digest = await findDigest(
      resolveCliEnvironment(flags),
      date === undefined ? undefined : parseDayOption('[date]', date),
    );
    printResult(flags, digest, () => formatReport(digest.markdown));
  });
}
