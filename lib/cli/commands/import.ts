import type { Command } from 'commander';
import { MAX_LEARNING_CHARS } from '../../domain/limits.ts';
import type { ImportReport } from '../../exchange/import-learnings.ts';
import { syncHooks } from '../../install/hooks.ts';
import { openProjectRegistry } from '../../projects/registry.ts';
import { formatInteger, formatSingleLine, formatCount } from '../../text/display.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';
import { addProjectFlag } from '../project-flag.ts';

const MAX_LISTED_ITEMS = 10;

export function registerCommand(program: Command): void {
  const parent = program
    .command('import')
    .description('Import learnings. The source is only read, and an import can be repeated')
    .addHelpText('after', '\nExample:\n  dream import notes ~/notes --project acme-shop');

  defineCommand(parent, {
    usage: 'ccgm <dir>',
    summary: "Import CCGM's learnings and pending proposals",
    example: 'dream import ccgm ~/.claude',
  }).action(async (directory: string, flags: CommonFlags) => {
    const { importCcgm } = await import('../../exchange/ccgm/import.ts');
    finishImport(flags, importCcgm(openCliContext(flags), directory));
  });

  const notesCommand = defineCommand(parent, {
    usage: 'notes <dir>',
    summary: 'Import Markdown notes, one learning for each file. Subdirectories become categories',
    example: 'dream import notes ~/notes --project acme-shop',
  });
  addProjectFlag(
    notesCommand,
    'destination',
    "their project (default: the one that a note names, else the current directory's)",
  ).action(async (directory: string, flags: CommonFlags & { project?: string }) => {
    const { importNotes } = await import('../../exchange/import-notes.ts');
    const context = openCliContext(flags);
    const projects = openProjectRegistry(context.home);
    const report = importNotes(context, directory, {
      explicitProject: flags.project,
      defaultProject: projects.resolve(process.cwd()),
    });
    projects.save();
    finishImport(flags, report);
  });

  defineCommand(parent, {
    usage: 'jsonl <file>',
    summary: 'Import what `dream export jsonl` wrote',
    example: 'dream import jsonl learnings.jsonl',
  }).action(async (file: string, flags: CommonFlags) => {
    const { importJsonl } = await import('../../exchange/import-jsonl.ts');
    finishImport(flags, importJsonl(openCliContext(flags), file));
  });
}

/** Installs the hooks that imported guards and checks need, and prints `report`. */
function finishImport(flags: CommonFlags, report: ImportReport & { shortened?: string[] }): void {
  if (report.imported + report.updated > 0) syncHooks(openCliContext(flags));
  const { imported, updated, proposals, skipped, unknown_projects, shortened = [] } = report;
  printResult(flags, report, () => [
    `Imported ${formatCount(imported, 'learning')} and ${formatCount(proposals, 'proposal')}; updated ${updated}; skipped ${skipped.length}.`,
    ...[...Map.groupBy(skipped, ({ reason }) => reason)].flatMap(([reason, skips]) => [
      `${reason}: ${skips.length}`,
      ...(reason === 'already_imported'
        ? []
        : skips
            .slice(0, MAX_LISTED_ITEMS)
            .map(({ source, message }) => `  ${formatSingleLine(source)}: ${formatSingleLine(message)}`)),
    ]),
    ...(unknown_projects.length > 0
      ? [
          `No known directory belongs to ${formatSingleLine(unknown_projects.join(', '))}. An agent gets those learnings only in a project of that name.`,
        ]
      : []),
    ...(shortened.length > 0
      ? [
          `${formatCount(shortened.length, 'note')} over ${formatInteger(MAX_LEARNING_CHARS)} characters: only the description was imported.`,
        ]
      : []),
    ...shortened.slice(0, MAX_LISTED_ITEMS).map((path) => `  ${formatSingleLine(path)}`),
    ...(Math.max(skipped.length, shortened.length) > MAX_LISTED_ITEMS ? ['--json lists every one.'] : []),
  ]);
}
