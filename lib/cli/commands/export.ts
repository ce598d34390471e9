import { existsSync } from 'node:fs';
import { dirname, extname, resolve } from 'node:path';
import type { Command } from 'commander';
import { AGENTS } from '../../agents/registry.ts';
import { DreamError } from '../../base/errors.ts';
import { toJsonl } from '../../base/jsonl.ts';
import { findRepository, resolveRealPath } from '../../projects/repository.ts';
import type { Context } from '../../domain/context.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import type { ExportSelection } from '../../exchange/export/selection.ts';
import { registerProject } from '../../projects/registry.ts';
import { formatSingleLine, formatCount } from '../../text/display.ts';
import { type CommonFlags, openCliContext, type CommandDescription, defineCommand, printResult } from '../command.ts';
import { addProjectFlag } from '../project-flag.ts';

const SHARED_FILE_NAME = 'AGENTS.md';

type ExportFlags = CommonFlags & Partial<ExportSelection> & { all?: boolean };

const DEFAULT_PROJECT_HELP = "the destination's project inside a repository, else all";
const ALL_PROJECTS_HELP = 'every project and _global, even inside a repository';

export function registerCommand(program: Command): void {
  const parent = program
    .command('export')
    .description('Write learnings into AGENTS.md or CLAUDE.md (the default), a directory of notes, or JSONL')
    .addHelpText('after', '\nExample:\n  dream export CLAUDE.md');
  const defineExportCommand = (
    description: CommandDescription,
    defaultProjectHelp: string,
    parentCommand = parent,
  ): Command =>
    addProjectFlag(
      defineCommand(parentCommand, description),
      'filter',
      `only this project's (default: ${defaultProjectHelp})`,
    )
      .option('--global', "include _global's, which are personal, even in a project's files")
      .option('--no-global', "exclude _global's");

  const blockCommand = defineExportCommand(
    {
      usage: 'block [file]',
      summary:
        "Keep the live learnings in a marked block of the file (default: this directory's AGENTS.md or CLAUDE.md)",
      example: 'dream export block AGENTS.md',
    },
    "the file's project",
    parent.createCommand().copyInheritedSettings(parent),
  )
    .option('--all', 'every live learning, and not just the top-ranked 16 KB')
    .action(runBlockExport);
  parent.addCommand(blockCommand, { isDefault: true });
  defineExportCommand(
    {
      usage: 'notes <dir>',
      summary: 'Write a Markdown note for each live learning',
      example: 'dream export notes ~/notes/dreaming',
    },
    DEFAULT_PROJECT_HELP,
  )
    .option('--all', ALL_PROJECTS_HELP)
    .action(runNotesExport);
  defineExportCommand(
    {
      usage: 'jsonl [file]',
      summary: 'Write every learning in full, quotes included, to the file or to standard output',
      example: 'dream export jsonl learnings.jsonl',
    },
    DEFAULT_PROJECT_HELP,
  )
    .option('--all', ALL_PROJECTS_HELP)
    .action(runJsonlExport);
}

async function runBlockExport(file: string | undefined, flags: ExportFlags): Promise<void> {
  const path = resolve(
    file ??
      [SHARED_FILE_NAME, ...AGENTS.map((agent) => agent.instructionFileName)].find(existsSync) ??
      SHARED_FILE_NAME,
  );
  if (!/^\.(?:md|mdc|markdown)$/i.test(extname(path))) {
    throw new DreamError(
      'usage',
      `${path} is not a Markdown file.`,
      'Pass a .md, .mdc or .markdown file, or use `dream export notes` or `dream export jsonl`.',
    );
  }
  const { exportBlock } = await import('../../operations/export-block.ts');
  const context = openCliContext(flags);
  const { project, exportedCount, omittedCount, foreignCount, changed } = exportBlock(context, path, flags);
  printResult(
    flags,
    { path, project, exported: exportedCount, left_out: omittedCount, kept: foreignCount, changed },
    () => [
      `${formatSingleLine(path)} ${changed ? 'now' : 'is unchanged, and'} holds ${formatCount(exportedCount, 'learning')} of yours for ${formatSingleLine(project)}.`,
      ...(foreignCount > 0 ? [`Kept ${formatCount(foreignCount, 'learning')} that others exported.`] : []),
      ...(omittedCount > 0
        ? [`${omittedCount} more did not fit. The hooks still deliver them, and --all writes them too.`]
        : []),
      ...(exportedCount > 0 ? ['One that you veto, edit or forget stays there as it is until you export again.'] : []),
    ],
  );
}

/** A repository is shared, so by default it receives only its own project's learnings. */
function resolveSelection(
  context: Context,
  flags: ExportFlags,
  directory?: string,
): { selection: ExportSelection; notices: string[] } {
  const repository =
    directory === undefined || flags.all ? null : findRepository(resolveRealPath(directory) ?? directory);
  if (!repository) return { selection: { project: flags.project, global: flags.global ?? true }, notices: [] };
  const project = flags.project ?? registerProject(context.home, repository.checkout);
  const global = flags.global ?? project === GLOBAL_PROJECT;
  const notice = `The destination is in a repository, so only ${formatSingleLine(project)} was exported${global ? ', with _global' : ''}. --all exports everything.`;
  return { selection: { project, global }, notices: flags.project === undefined ? [notice] : [] };
}

async function runNotesExport(outputDirectory: string, flags: ExportFlags): Promise<void> {
  const { exportNotes } = await import('../../exchange/export/notes.ts');
  const path = resolve(outputDirectory);
  const context = openCliContext(flags);
  const { selection, notices } = resolveSelection(context, flags, path);
  const report = exportNotes(context, path, selection);
  printResult(flags, { path, ...selection, ...report }, () => [
    `Exported ${formatCount(report.exported, 'note')} to ${formatSingleLine(path)}; removed ${report.removed} that are no longer live.`,
    ...report.left_alone.map(
      (file) => `Left alone, since it was changed: ${formatSingleLine(file)}. Delete it to export it afresh.`,
    ),
    ...notices,
  ]);
}

async function runJsonlExport(file: string | undefined, flags: ExportFlags): Promise<void> {
  const { createExportRows, writeRows } = await import('../../exchange/export/jsonl.ts');
  const context = openCliContext(flags);
  const path = file === undefined || file === '-' ? undefined : resolve(file);
  const { selection, notices } = resolveSelection(context, flags, path && dirname(path));
  const rows = createExportRows(context, selection);
  if (path === undefined) {
    process.stdout.write(flags.json ? `${JSON.stringify(rows, null, 2)}\n` : toJsonl(rows));
    return;
  }
  writeRows(context, path, rows);
  printResult(flags, { path, ...selection, exported: rows.length }, () => [
    `Exported ${formatCount(rows.length, 'learning')} to ${formatSingleLine(path)}.`,
    ...notices,
  ]);
}
