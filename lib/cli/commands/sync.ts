import { type Command, Option } from 'commander';
import { DreamError } from '../../base/errors.ts';
import { editConfig } from '../../config/edit.ts';
import { parseRemote, readSavedRemote, saveRemote } from '../../sync/remote.ts';
import type { SyncReport } from '../../sync/sync.ts';
import { formatConflicts } from '../../reports/listings.ts';
import { formatSingleLine, formatCount } from '../../text/display.ts';
import { type CommonFlags, openCliContext, defineCommand, printResult } from '../command.ts';

interface SyncCommandFlags extends CommonFlags {
  remote?: string;
  off?: boolean;
  project?: string[];
  allProjects?: boolean;
}

export function registerCommand(program: Command): void {
  defineCommand(program, {
    usage: 'sync',
    summary:
      'Share the learnings with your other machines through a git remote. Keep it private: quotes are synced too',
    example: 'dream sync --remote git@github.com:me/dreaming-store.git',
  })
    .option('--remote <url>', 'sync with this remote, now and every night')
    .option('--project <names...>', 'send only the learnings of these projects, now and every night')
    .addOption(new Option('--all-projects', 'lift the limit of --project').conflicts('project'))
    .addOption(
      new Option('--off', 'stop syncing; the learnings are retained').conflicts(['remote', 'project', 'allProjects']),
    )
    .action(async (flags: SyncCommandFlags) => {
      const context = openCliContext(flags);
      if (flags.off) {
        saveRemote(context.home, null);
        return printResult(flags, { remote: null }, () => 'This machine no longer syncs.');
      }
      const url = flags.remote === undefined ? readSavedRemote(context) : parseRemote(context, flags.remote);
      if (url === null) {
        throw new DreamError(
          'not_configured',
          'No remote is set.',
          'Set a private remote with `dream sync --remote <url>`.',
        );
      }
      const { resolveDestinationProject } = await import('../../learnings/project-names.ts');
      // Saved first, so that no nightly run sends more after this sync fails.
      const projects = flags.project?.map((name) => resolveDestinationProject(context, name));
      if (projects || flags.allProjects) editConfig(context.home, { sync_projects: projects });
      const { runManualSync } = await import('../../pipeline/manual-sync.ts');
      const report = await runManualSync(openCliContext(flags), url, process.stdin.isTTY);
      if (flags.remote !== undefined) saveRemote(context.home, url);
      printResult(flags, report, () => formatSyncReport(report));
    });
}

function formatSyncReport({
  remote,
  received,
  sent,
  projects,
  incomplete,
  conflicts,
  overruled,
}: SyncReport): string[] {
  return [
    `Synced with ${formatSingleLine(remote)}: received ${formatCount(received, 'change')}, sent ${sent}.`,
    ...(projects ? [`Only these projects are sent: ${formatSingleLine(projects.join(', ')) || 'none'}.`] : []),
    ...(incomplete.length > 0
      ? [`Changes to ${incomplete.join(', ')} were not sent, because they involve another project too.`]
      : []),
    ...conflicts.flatMap(({ id, content, rival_wordings }) => [
      `${id}  ${formatSingleLine(content)}`,
      ...formatConflicts(id, rival_wordings),
    ]),
    ...overruled.flatMap(({ id, content }) => [
      `${id}  ${formatSingleLine(content)}`,
      `  One machine reworded it while another vetoed it. \`dream restore ${id}\` brings it back with these words.`,
    ]),
  ];
}
