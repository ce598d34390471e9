import { countBy } from '../base/collections.ts';
import type { BacktestDelivery, BacktestResult, BacktestWarning } from '../domain/backtest.ts';
import { formatCount } from '../text/display.ts';
import { renderEmptyHistory, type TranscriptSources, renderProblems } from './scan.ts';
import { TerminalPage, type TerminalOptions } from './terminal-page.ts';

export function renderBacktest(result: BacktestResult & TranscriptSources, terminal: TerminalOptions): string {
  const page = new TerminalPage(terminal);
  if (result.sessions === 0) return renderEmptyHistory(page, result);
  page.addLine('', `Dreaming replayed ${formatCount(result.nights, 'night')}, each with no sight of the next`, 'bold');
  page.addLine('', `${formatCount(result.sessions, 'session')} · ${formatCount(result.calls, 'tool call')}`, 'dim');
  renderProblems(page, result);
  if (result.learnings.length === 0) {
    return page
      .addBlankLine()
      .addLine('', 'No mistake was made in two sessions, so there was nothing to warn of.')
      .toString();
  }
  renderTotals(page.addHeading('What would have happened'), result);
  renderLearnings(page.addHeading('What it would have learned'), result);
  page
    .addHeading('Next')
    .addCommand('dream setup', 'learn every night, and give the fix right after a failure')
    .addBlankLine();
  return page.addLine('  ', 'To warn before the call too, first run `dream config set guard true`.').toString();
}

function renderTotals(page: TerminalPage, { warnings, hints }: BacktestResult): void {
  const { failedCount, hiddenFailureCount, succeededCount, notRunCount } = countWarningOutcomes(warnings);
  const formatCountPrefix = (count: number, style: 'green' | 'yellow' | 'dim'): string =>
    `${page.applyStyle(style, String(count).padStart(5))}  `;
  const hiddenFailureSuffix = hiddenFailureCount > 0 ? ` (a pipe hid ${hiddenFailureCount} of these failures)` : '';
  page.addLine(formatCountPrefix(failedCount, 'green'), `warned of before a call that failed${hiddenFailureSuffix}`);
  page.addLine(formatCountPrefix(succeededCount, 'yellow'), 'warned of before a call that worked');
  if (notRunCount > 0) page.addLine(formatCountPrefix(notRunCount, 'dim'), 'warned of before a call that never ran');
  page.addLine(
    formatCountPrefix(hints.length, 'green'),
    'not foreseen, but given the known fix right after the failure',
  );
}

/** Versions of a learning that differ in trigger are grouped into one entry, shown with the latest content. */
function renderLearnings(page: TerminalPage, { learnings, warnings, hints }: BacktestResult): void {
  const entries = [
    ...Map.groupBy(learnings, ({ project, mistake }) => JSON.stringify([project, mistake])).values(),
  ].map((versions) => {
    const matchesLearning = ({ learning }: BacktestDelivery): boolean => versions.some(({ id }) => id === learning);
    return {
      versions,
      ...countWarningOutcomes(warnings.filter(matchesLearning)),
      hintCount: hints.filter(matchesLearning).length,
    };
  });
  entries.sort((left, right) => right.failedCount + right.hintCount - (left.failedCount + left.hintCount));
  for (const { versions, failedCount, succeededCount, hintCount } of entries) {
    const details = [
      `learned ${versions[0]?.created_at.slice(0, 10)}`,
      failedCount > 0 && `${failedCount} caught`,
      succeededCount > 0 && formatCount(succeededCount, 'false alarm'),
      hintCount > 0 && `${hintCount} helped after failing`,
      versions[0]?.project,
    ];
    page.addLine('  • ', versions.at(-1)?.content ?? '');
    page.addLine('    ', details.filter(Boolean).join(' · '), 'dim').addBlankLine();
  }
}

function countWarningOutcomes(
  warnings: readonly BacktestWarning[],
): Record<'failedCount' | 'hiddenFailureCount' | 'succeededCount' | 'notRunCount', number> {
  const { failed = 0, hidden_failure = 0, worked = 0, never_ran = 0 } = countBy(warnings, ({ outcome }) => outcome);
  return {
    failedCount: failed + hidden_failure,
    hiddenFailureCount: hidden_failure,
    succeededCount: worked,
    notRunCount: never_ran,
  };
}
