import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { getProjectsRoot } from '../agents/registry.ts';
import { DreamError } from '../base/errors.ts';
import type { Activity } from '../domain/activity.ts';
import type { Config } from '../domain/config.ts';
import type { Context } from '../domain/context.ts';
import type { TranscriptSources } from '../reports/scan.ts';
import type { TerminalOptions } from '../reports/terminal-page.ts';
import { type CommonFlags, openCliContext, printResult, showProgress } from './command.ts';

export function addProjectsRootFlag(command: Command): Command {
  return command.option('--projects-root <dir>', "Claude Code's transcripts (default: ~/.claude/projects)");
}

/** Throws if `--projects-root` is not a directory. */
export function openHistoryContext(flags: CommonFlags): Context {
  const context = openCliContext(flags);
  const projectsRoot = getProjectsRoot(context);
  if (flags.projectsRoot !== undefined && !statSync(projectsRoot, { throwIfNoEntry: false })?.isDirectory()) {
    const fix = 'Give --projects-root the directory that contains the transcripts, such as ~/.claude/projects.';
    throw new DreamError('bad_path', `--projects-root ${projectsRoot} is not a directory.`, fix);
  }
  return context;
}

export function getTerminalOptions(): TerminalOptions {
  const { stdout } = process;
  return { columns: stdout.columns || 80, color: stdout.isTTY && stdout.hasColors() };
}

/** Reads all transcripts into memory, passes their activity to `analyzeActivity`, and prints the result. */
export async function printHistoryReport<T>(
  flags: CommonFlags,
  analyzeActivity: (activity: Activity[], config: Config) => T,
  renderReport: (result: T & TranscriptSources, terminal: TerminalOptions) => string,
): Promise<void> {
  const context = openHistoryContext(flags);
  const { readTranscriptHistory } = await import('../mine/history.ts');
  const { activity, roots, problems } = await readTranscriptHistory(
    { ...context, progress: showProgress },
    { activityOnly: true },
  );
  const problemMessages = problems.filter(({ code }) => code !== 'no_transcripts').map(({ message }) => message);
  const result = { ...analyzeActivity(activity, context.config), roots, problems: problemMessages };
  showProgress('');
  if (flags.json) return printResult(flags, result, () => '');
  console.log(renderReport(result, getTerminalOptions()));
}
