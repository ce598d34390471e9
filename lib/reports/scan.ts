import { AGENTS, listDirectoryVariables } from '../agents/registry.ts';
import type { OccurrenceSpread, ScanResult } from '../domain/scan.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatCount } from '../text/display.ts';
import { TerminalPage, type TerminalOptions } from './terminal-page.ts';

/** The directories that were searched for transcripts, and the read errors. */
export interface TranscriptSources {
  roots: string[];
  problems: string[];
}

const DEFAULT_ITEM_LIMIT = 5;
const MAX_PROMPT_CHARS = 140;

export function renderScan(scan: ScanResult & TranscriptSources, terminal: TerminalOptions, showAll: boolean): string {
  const page = new TerminalPage(terminal);
  if (scan.sessions === 0) return renderEmptyHistory(page, scan);
  const sizeSummary = `${formatCount(scan.sessions, 'session')} in ${formatCount(scan.projects.length, 'project')}`;
  page.addLine('', `Dreaming read ${sizeSummary}`, 'bold');
  const dateRange = scan.days > 1 ? `${scan.first_day} to ${scan.last_day}` : scan.first_day;
  page.addLine(
    '',
    `${formatCount(scan.calls, 'tool call')} · ${formatCount(scan.prompts, 'prompt')} · ${dateRange}`,
    'dim',
  );
  renderProblems(page, scan);

  const limit = showAll ? Number.POSITIVE_INFINITY : DEFAULT_ITEM_LIMIT;
  renderMistakes(page.addHeading('Mistakes your agent repeats'), scan, limit);
  renderRepeatedPrompts(page.addHeading('Things you keep typing'), scan, limit);

  page.addHeading('Next');
  if (Math.max(scan.mistakes.length, scan.retyped.length) > limit) page.addCommand('dream scan --all', 'show the rest');
  if (scan.mistakes.length > 0) page.addCommand('dream backtest', 'see which repeats Dreaming would have caught');
  page.addCommand('dream setup', 'learn every night, and remind the agent when it matters');
  return page.addBlankLine().addLine('', 'Nothing was written, and nothing left this machine.', 'dim').toString();
}

export function renderEmptyHistory(page: TerminalPage, sources: TranscriptSources): string {
  page.addLine('', 'No sessions found', 'bold');
  renderProblems(page, sources);
  page
    .addBlankLine()
    .addLine('', `Dreaming looked for transcripts (${AGENTS.map(({ displayName }) => displayName).join(', ')}) in:`);
  for (const root of sources.roots) page.addLine('  ', root, 'dim');
  page
    .addBlankLine()
    .addLine(
      '',
      `If yours are elsewhere, pass --projects-root <dir>, or set one of ${listDirectoryVariables().join(', ')}.`,
    );
  return page.addLine('', 'To see a whole night on sample transcripts, run `dream-daily --offline`.').toString();
}

export function renderProblems(page: TerminalPage, { problems }: TranscriptSources): void {
  for (const problem of problems) page.addLine(page.applyStyle('yellow', '! '), problem);
}

function renderMistakes(page: TerminalPage, { mistakes, projects }: ScanResult, limit: number): void {
  if (mistakes.length === 0) {
    page.addLine('  ', 'None: no call failed in the same way in two sessions. Red tests and builds do not count.');
    return;
  }
  for (const [index, mistake] of mistakes.slice(0, limit).entries()) {
    const details = [formatCount(mistake.sessions, 'session'), formatCount(mistake.days, 'day')];
    details.push(
      formatCount(mistake.wasted_calls, 'wasted call'),
      ...(projects.length > 1 ? [formatProjects(mistake)] : []),
    );
    page.addLine(page.applyStyle('dim', `${String(index + 1).padStart(3)}  `), mistake.form, 'bold');
    page.addLine('     ', details.join(' · '), 'dim');
    page.addLine(`     ${page.applyStyle('red', '✗')} `, mistake.error);
    if (mistake.worked) page.addLine(`     ${page.applyStyle('green', '✓')} `, mistake.worked);
    else if (mistake.advice) page.addLine(`     ${page.applyStyle('green', '→')} `, mistake.advice);
    page.addBlankLine();
  }
  const wastedCallCount = new Set(mistakes.flatMap(({ tool_use_ids }) => tool_use_ids)).size;
  page.addLine(
    '     ',
    `In all: ${formatCount(mistakes.length, 'repeated mistake')}, ${formatCount(wastedCallCount, 'wasted call')}.`,
  );
}

function renderRepeatedPrompts(page: TerminalPage, { retyped }: ScanResult, limit: number): void {
  if (retyped.length === 0) page.addLine('  ', 'Nothing: you have not typed the same thing in two sessions.');
  const visiblePrompts = retyped.slice(0, limit);
  const labelWidth = Math.max(0, ...visiblePrompts.map(({ sessions }) => formatCount(sessions, 'session').length));
  for (const { sessions, text } of visiblePrompts) {
    page.addLine(
      `  ${page.applyStyle('dim', formatCount(sessions, 'session').padStart(labelWidth))}  `,
      truncateEnd(text, MAX_PROMPT_CHARS),
    );
  }
}

function formatProjects({ projects }: OccurrenceSpread): string {
  return projects.length > 1 ? formatCount(projects.length, 'project') : (projects[0] ?? '');
}
