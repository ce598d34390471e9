import { type Counts, sumValues } from '../base/collections.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatCount } from '../text/display.ts';
import { escapeMarkdownProse, renderMarkdownTable, escapeMarkdown } from '../text/markdown.ts';
import { UNMEASURABLE } from '../domain/recurrence.ts';
import { formatViolations } from '../recurrence/format-rate.ts';
import { CHECK_STATE_LABELS, formatCheckUsage } from './check-report.ts';
import { describeReasonCode } from './reasons.ts';
import type { RecurrenceSummary, RateInterval, RecurrenceRow } from '../recurrence/summary.ts';
import type { Scorecard } from '../health/scorecard.ts';

const MAX_ROWS = 20;
const MAX_UNMEASURABLE_ITEMS = 5;
const MAX_BARS = 8;
const BAR_WIDTH = 30;
const MAX_TEXT_CHARS = 80;

export function renderScorecard(scorecard: Scorecard): string {
  const { captured, injected, applied, integration, shadow } = scorecard;
  return `${[
    `# Dreaming scorecard, ${scorecard.from} to ${scorecard.to}`,
    '## Recurrence',
    ...renderRecurrence(scorecard.recurrence),
    ...renderChecks(scorecard.checks),
    '## Captured',
    `New learnings: ${formatBreakdown(captured.by_type)}. By project: ${formatCounts(captured.by_project, (project) => project) || 'none'}. Reworded or merged: ${captured.refined}.`,
    '## Injected',
    `${formatCount(injected.sessions, 'session')} received ${formatCount(injected.learnings, 'learning')} in all.`,
    injected.top
      .map(
        ({ id, content, sessions }) => `- ${formatCount(sessions, 'session')}: ${formatExcerpt(content)} (\`${id}\`)`,
      )
      .join('\n'),
    '## Reused',
    `Confirmations: ${formatBreakdown(scorecard.reused)}.`,
    '## Applied',
    `Proposed: ${applied.proposed}. Applied: ${formatBreakdown(applied.by_kind)}. Not applied: ${formatBreakdown(applied.not_applied)}.`,
    '## Optimistic integration',
    `Integrated: ${formatBreakdown(integration.by_posture)}. Dwelling now: ${integration.dwelling}. Vetoed or reverted: ${integration.undone}. Breaker trips: ${integration.breaker_trips}; integration is ${integration.suspended ? '' : 'not '}suspended.`,
    ...(shadow
      ? [
          '## Shadow integration',
          `Active mode would integrate ${shadow.would_integrate} and skip ${shadow.would_skip}.`,
        ]
      : []),
    '## Store health',
    `Learnings: ${formatBreakdown(scorecard.store)}.`,
  ]
    .filter(Boolean)
    .join('\n\n')}\n`;
}

function renderRecurrence({
  headlines,
  learnings,
  unmeasured,
  unmeasurable,
  verified,
  spikes,
}: Scorecard['recurrence']): string[] {
  const dormantCount = learnings.filter((row) => row.dormant).length;
  const totals = `So far: ${verified} confirmed, ${dormantCount} dormant, ${formatCount(spikes, 'spike')}. Live and not measured yet: ${unmeasured - unmeasurable.length}.`;
  if (learnings.length === 0)
    return [
      'Nothing is measured yet: a learning is measured from the first session that receives it.',
      ...renderUnmeasurable(unmeasurable),
      totals,
    ];
  const rows = learnings
    .slice(0, MAX_ROWS)
    .map((row) => [
      `${formatExcerpt(row.content)} (\`${row.id}\`)`,
      formatRate(row.before, row.unit),
      formatRate(row.after, row.unit),
      [row.verdict, row.status !== 'active' && row.status, row.dormant && 'dormant'].filter(Boolean).join(', '),
    ]);
  return [
    headlines
      .filter((headline) => headline.exposed > 0)
      .map(formatHeadline)
      .join('\n'),
    renderChart(learnings.filter(({ before, after }) => before.trials > 0 && after.trials > 0).slice(0, MAX_BARS)),
    renderMarkdownTable(['Learning', 'Mistakes before', 'With it', 'Verdict'], rows),
    `Intervals are 95%. "Before" leaves out the sessions that gave rise to the learning.${learnings.length > MAX_ROWS ? ' `dream scorecard --json` has every row.' : ''}`,
    learnings
      .flatMap(({ advice, content }) => (advice ? [`- Still ignored: ${formatExcerpt(content)} ${advice}`] : []))
      .join('\n'),
    ...renderUnmeasurable(unmeasurable),
    totals,
  ];
}

function renderChecks(checks: Scorecard['checks']): string[] {
  if (checks.learnings.length === 0) return [];
  const rows = checks.learnings
    .slice(0, MAX_ROWS)
    .map((row) => [
      `${formatExcerpt(row.content)} (\`${row.id}\`)`,
      CHECK_STATE_LABELS[row.state],
      ...[row.refusals, row.requests, row.overrides].map(String),
    ]);
  return [
    '## Checks',
    `${formatCheckUsage(checks)}. Newly enforced: ${checks.escalated}. Made a note again: ${checks.demoted}.`,
    renderMarkdownTable(['Learning', 'State', 'Refusals', 'Requests to go on', 'Overrides'], rows),
    checks.learnings.length > MAX_ROWS ? '`dream scorecard --json` has every row.' : '',
  ];
}

function renderUnmeasurable(learnings: Scorecard['recurrence']['unmeasurable']): string[] {
  if (learnings.length === 0) return [];
  const omittedCount = learnings.length - MAX_UNMEASURABLE_ITEMS;
  return [
    `${formatCount(learnings.length, 'learning')} ${UNMEASURABLE}, because there is no check or mistake to count:`,
    [
      ...learnings.slice(0, MAX_UNMEASURABLE_ITEMS).map(({ id, content }) => `- ${formatExcerpt(content)} (\`${id}\`)`),
      ...(omittedCount > 0 ? [`- and ${omittedCount} more`] : []),
    ].join('\n'),
  ];
}

function formatHeadline(summary: RecurrenceSummary): string {
  const { origin, learnings, exposed, observed, expected } = summary;
  const counts = `${formatCount(observed, 'repeat')} where ${expected.toFixed(1)} were expected, in ${formatCount(exposed, 'opportunity', 'opportunities')} of ${formatCount(learnings, 'learning')}`;
  return `- ${origin === 'stated' ? 'Stated rules' : 'Dreamed learnings'}: ${formatChange(summary)}; ${counts}.`;
}

function formatChange({ ratio, reduction }: RecurrenceSummary): string {
  if (reduction)
    return `**${formatPercent(reduction.value)} reduction** (${formatPercent(reduction.low)} to ${formatPercent(reduction.high)})`;
  if (!ratio) return 'no earlier repeats to compare with';
  const range = `${ratio.low.toFixed(1)} to ${ratio.high.toFixed(1)}`;
  return ratio.low > 1 ? `**${ratio.value.toFixed(1)} times as many repeats** (${range})` : 'no clear change yet';
}

// The chart contains only ids and numbers, so untrusted text cannot close the code fence.
function renderChart(rows: readonly RecurrenceRow[]): string {
  if (rows.length === 0) return '';
  const maxRate = Math.max(0.01, ...rows.flatMap(({ before, after }) => [before.rate, after.rate]));
  const renderBar = ({ rate }: RateInterval, barCharacter: string): string =>
    `${barCharacter.repeat(Math.round((BAR_WIDTH * rate) / maxRate))} ${formatPercent(rate)}`.trim();
  const lines = rows.flatMap(({ id, before, after }) => [
    `${id} before ${renderBar(before, '░')}`,
    `${' '.repeat(id.length)} after  ${renderBar(after, '█')}`,
  ]);
  return ['```text', ...lines, '```'].join('\n');
}

function formatRate(rate: RateInterval, unit: RecurrenceRow['unit']): string {
  const interval = rate.trials > 0 ? ` (${formatPercent(rate.low)} to ${formatPercent(rate.high)})` : '';
  return formatViolations(rate, unit) + interval;
}

function formatBreakdown(counts: Counts): string {
  const total = sumValues(Object.values(counts));
  return total === 0 ? '0' : `${total} (${formatCounts(counts, describeReasonCode)})`;
}

function formatCounts(counts: Counts, formatKey: (key: string) => string): string {
  return Object.entries(counts)
    .map(([key, count]) => `${escapeMarkdown(formatKey(key))}: ${count}`)
    .join(', ');
}

function formatPercent(ratio: number): string {
  return `${Math.round(100 * ratio)}%`;
}

function formatExcerpt(content: string): string {
  return escapeMarkdownProse(truncateEnd(content, MAX_TEXT_CHARS));
}
