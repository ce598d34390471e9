import type { Command } from 'commander';
import { type CommonFlags, openCliContext, defineCommand, resolveCliEnvironment, printResult } from '../command.ts';
import type { ApplyFlags } from '../consolidate/apply.ts';
import type { ConsolidateFlags } from '../consolidate/run.ts';

export function registerCommand(program: Command): void {
  const parent = defineCommand(program, {
    usage: 'consolidate',
    summary: 'Find duplicate, stale and proven learnings, and write a diff. It changes nothing by itself',
    example: 'dream consolidate --since 7d --scope shop/deploy --detectors duplicates,stale',
  })
    .option('--since <when>', 'how far back corrections, episodes and deliveries count, such as 24h (default: 30d)')
    .option('--scope <project[/category]>', 'only this project or category')
    .option(
      '--detectors <names...>',
      'any of duplicates, stale, patterns, verify and review (default: all)',
      parseListOption,
    )
    .option('--dry-run', 'write the diff, but send nothing to a model')
    .action(
      async (flags: ConsolidateFlags) => await (await import('../consolidate/run.ts')).runConsolidateCommand(flags),
    );

  defineCommand(parent, {
    usage: 'list',
    summary: 'List the stored consolidations, with their state and cost',
    example: 'dream consolidate list',
  }).action(async (_, command: Command) => {
    const flags = command.optsWithGlobals<CommonFlags>();
    const { readConsolidationRecords } = await import('../../consolidate/storage.ts');
    const { formatConsolidationRecord } = await import('../../reports/consolidation.ts');
    const records = readConsolidationRecords(resolveCliEnvironment(flags).home);
    printResult(flags, records, () =>
      records.length > 0 ? records.map(formatConsolidationRecord) : 'No dreams yet. Run `dream consolidate`.',
    );
  });

  defineCommand(parent, {
    usage: 'review [dream]',
    summary: "Show a consolidation's diff. `dream` is its id, an id prefix, or `latest` (the default)",
    example: 'dream consolidate review latest',
  }).action(async (idPrefix: string | undefined, _, command: Command) => {
    const flags = command.optsWithGlobals<CommonFlags>();
    const { getConsolidationView } = await import('../../consolidate/view.ts');
    const { formatDiff } = await import('../../reports/consolidation.ts');
    const view = getConsolidationView(openCliContext(flags), idPrefix ?? 'latest');
    printResult(flags, view, () => formatDiff(view));
  });

  defineCommand(parent, {
    usage: 'apply <dream>',
    summary: "Apply a consolidation's diff atomically",
    example: 'dream consolidate apply latest --interactive',
  })
    .option('--proposal-ids <ids...>', 'apply only these', parseListOption)
    .option('-i, --interactive', 'ask about each proposal')
    .action(async (idPrefix: string, _, command: Command) => {
      const { runApplyCommand } = await import('../consolidate/apply.ts');
      await runApplyCommand(idPrefix, command.optsWithGlobals<ApplyFlags>());
    });
}

/** Appends the comma- or space-separated names in `text` to `previous`. */
function parseListOption(text: string, previous: string[] = []): string[] {
  return [
    ...previous,
    ...text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  ];
}
