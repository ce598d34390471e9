import { type Command, InvalidArgumentError, Option } from 'commander';
import { countBy } from '../../base/collections.ts';
import { closeBacklog, planBacklog } from '../../operations/backlog.ts';
import { truncateEnd } from '../../text/truncate.ts';
import { formatSingleLine, formatCount } from '../../text/display.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

interface CloseBacklogFlags extends CommonFlags {
  apply?: boolean;
  olderThan?: number;
}

const MAX_CONTENT_CHARS = 80;

/** The implementation of `dream-close-backlog`. */
export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'close-backlog',
    summary: 'Give every old pending proposal a final state. Without --apply, only print the plan',
    example: 'dream-close-backlog --apply',
    hidden: true,
  })
    .option('--apply', 'write the decisions')
    .addOption(new Option('--dry-run', 'print the plan (the default)').conflicts('apply'))
    .option(
      '--older-than <hours>',
      'the minimum age of a proposal to close (default: pending_max_age_hours)',
      parseHoursOption,
    )
    .configureHelp({ commandUsage: () => 'dream-close-backlog [options]' })
    .action((flags: CloseBacklogFlags) => {
      const context = openCliContext(flags);
      const backlog = planBacklog(
        context,
        flags.olderThan ?? context.config.optimistic_integration.pending_max_age_hours,
      );
      if (flags.apply) closeBacklog(context, backlog);
      const { entries, remainingCount } = backlog;
      const proposals = entries.map(({ proposal: { id, project, kind, lesson }, reason }) => ({
        id,
        project,
        kind,
        content: lesson?.content ?? null,
        reason,
      }));
      printResult(
        flags,
        {
          applied: flags.apply ?? false,
          counts: countBy(entries, ({ reason }) => reason),
          left: remainingCount,
          proposals,
        },
        () => [
          ...proposals.map(
            ({ id, project, kind, content, reason }) =>
              `${id}  ${reason}  ${formatSingleLine(project)}  ${formatSingleLine(truncateEnd(content ?? kind, MAX_CONTENT_CHARS))}`,
          ),
          flags.apply
            ? `Closed ${formatCount(entries.length, 'proposal')}.`
            : `Would close ${formatCount(entries.length, 'proposal')}. Nothing was written; add --apply.`,
          ...(remainingCount > 0
            ? [`${formatCount(remainingCount, 'younger one stays', 'younger ones stay')}; --older-than 0 closes all.`]
            : []),
        ],
      );
    });
}

function parseHoursOption(text: string): number {
  if (!/^\d+(?:\.\d+)?$/.test(text)) throw new InvalidArgumentError('Expected a non-negative number of hours.');
  return Number(text);
}
