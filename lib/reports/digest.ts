import { isDeepStrictEqual } from 'node:util';
import { formatUtcDay } from '../base/clock.ts';
import { getBatchDay } from '../domain/batch.ts';
import type { Check, CheckLogEntry } from '../domain/check.ts';
import type { Health } from '../domain/health.ts';
import { isEnforcementChange, type Proposal } from '../domain/proposal.ts';
import type { Quote } from '../domain/quote.ts';
import type { Run } from '../domain/run.ts';
import type { Transaction } from '../domain/transaction.ts';
import type { Store } from '../learnings/store.ts';
import { truncateEnd } from '../text/truncate.ts';
import { formatUsd, formatCount } from '../text/display.ts';
import { escapeMarkdownProse, escapeMarkdown } from '../text/markdown.ts';
import type { HealthInputs } from '../health/inputs.ts';
import { buildCheckRows, type CheckRow } from '../recurrence/check-usage.ts';
import { describeCheck } from '../triggers/checks/describe.ts';
import { CHECK_STATE_LABELS, formatCheckUsage } from './check-report.ts';
import { describeReasonCode } from './reasons.ts';
import { formatDroppedCounts, formatCounts, formatStepStatus } from './steps.ts';
import { formatUtcMinute, describeSpeaker, getProposalText, formatSessionCount, describeOperation } from './format.ts';

// These limits keep a digest short. Each section's `command` lists the omitted items.
const MAX_ITEMS = 12;
const MAX_QUOTES = 2;
const MAX_RUNS = 3;
const MAX_TEXT_CHARS = 400;
const MAX_QUOTE_CHARS = 200;

interface UnappliedProposal {
  proposal: Proposal;
  reason: string;
  isDeferred: boolean;
}

interface DigestSection<T> {
  title: string;
  items: readonly T[];
  render: (item: T) => string;
  /** The command that lists all `items`, shown when there are more than `MAX_ITEMS`. */
  command: string;
  advice?: string;
}

export function renderDigest(
  day: string,
  inputs: HealthInputs,
  health: Health,
  outdatedBlocks: readonly string[],
  checkLog: readonly CheckLogEntry[],
): string {
  const { store, pending, spend, config } = inputs;
  const dayTransactions = store.transactions.filter(
    ({ batch, undoes, at }) => (batch && !undoes ? getBatchDay(batch) : formatUtcDay(at)) === day,
  );
  const changes = dayTransactions.filter(
    (transaction) => transaction.decision?.fate === 'applied' && transaction.body && !store.findInverse(transaction),
  );
  const unappliedProposals = listUnappliedProposals(dayTransactions, inputs.proposals);
  const deferredCount = unappliedProposals.filter(({ isDeferred }) => isDeferred).length;
  const runs = inputs.runs.filter((run) => run.day === day && run.kind === 'night').slice(-MAX_RUNS);

  return `${[
    `# Dreaming digest, ${day}`,
    `Health is **${health.status}**. ${formatCount(changes.length, 'change')}, ${unappliedProposals.length} held back, ${pending.length} waiting. Integration is ${health.mode}.`,
    ...(runs.some((run) => run.offline)
      ? ['This was an offline run: the answers were canned, and no model was asked.']
      : []),
    ...renderSection({
      title: 'Problems',
      items: renderProblemItems(health, dayTransactions),
      render: (item) => item,
      command: 'dream status',
    }),
    ...renderSection({
      title: 'Outdated exports',
      items: outdatedBlocks,
      render: (description) => `- ${escapeMarkdownProse(description)}`,
      command: 'dream doctor',
    }),
    ...renderSection({
      title: 'What changed',
      items: changes.sort(compareNewContentFirst),
      render: (change) => renderChangeItem(change, store),
      command: 'dream review',
      advice:
        'Remove a learning with `dream veto <id>`; to undo another change, see `dream review`. `dream why <id>` shows all that it rests on.',
    }),
    ...renderSection({
      title: 'Checks that acted',
      items: listActiveChecks(day, inputs, checkLog),
      render: (row) =>
        `- ${formatCheckUsage(row)} in ${escapeMarkdown(row.project)}: ${formatExcerpt(row.content)} (\`${row.id}\`; ${CHECK_STATE_LABELS[row.state]})`,
      command: 'dream scorecard',
    }),
    ...renderSection({
      title: 'What waits for you',
      items: pending.toReversed(),
      render: (proposal) => renderProposalItem(proposal, store, '', MAX_QUOTES),
      command: 'dream proposals',
      advice: 'Decide with `dream apply <id>` or `dream reject <id>`.',
    }),
    ...renderSection({
      title: 'Held back',
      items: unappliedProposals.filter(({ isDeferred }) => !isDeferred),
      render: ({ proposal, reason }) => renderProposalItem(proposal, store, `${describeReasonCode(reason)}; `, 0),
      command: 'dream proposals --all',
      advice: '`dream apply <id>` overrules the rails.',
    }),
    ...(deferredCount > 0
      ? [`${formatCount(deferredCount, 'proposal')} met a cap or another passing obstacle, and will be tried again.`]
      : []),
    '## From sessions to learnings',
    ...(runs.length > 0 ? runs.flatMap((run) => renderRunSteps(run, runs.length > 1)) : ['No night ran on this day.']),
    '## Spend',
    `${formatUsd(spend.today)} today of ${formatUsd(config.daily_cost_cap_usd)}; ${formatUsd(spend.last_30d)} in 30 days of ${formatUsd(config.module_budget_usd_30d)}.`,
    `Claude Code's own notes are compared with the store in \`${day}.reconcile.md\`.`,
  ].join('\n\n')}\n`;
}

function renderSection<T>({ title, items, render, command, advice }: DigestSection<T>): string[] {
  if (items.length === 0) return [];
  const overflowItems = items.length > MAX_ITEMS ? [`- and ${items.length - MAX_ITEMS} more: \`${command}\``] : [];
  return [
    `## ${title}`,
    [...items.slice(0, MAX_ITEMS).map(render), ...overflowItems].join('\n'),
    ...(advice ? [advice] : []),
  ];
}

/** Covers the time from the last nightly run before `day` to the end of `day`. */
function listActiveChecks(
  day: string,
  { store, config, pending, runs }: HealthInputs,
  checkLog: readonly CheckLogEntry[],
): CheckRow[] {
  const since = runs.findLast((run) => run.kind === 'night' && run.day < day)?.started_at ?? '';
  const entries = checkLog.filter(({ at }) => at >= since && formatUtcDay(at) <= day);
  return buildCheckRows(store, config, entries, pending).filter(
    (row) => row.refusals + row.requests + row.overrides > 0,
  );
}

function listUnappliedProposals(
  dayTransactions: readonly Transaction[],
  proposals: readonly Proposal[],
): UnappliedProposal[] {
  const proposalsById = new Map(proposals.map((proposal) => [proposal.id, proposal]));
  return dayTransactions.flatMap(({ decision, actor }) => {
    const proposal = proposalsById.get(decision?.proposal ?? '');
    return actor === 'auto' && proposal && decision?.reason
      ? [{ proposal, reason: decision.reason, isDeferred: decision.fate === 'deferred' }]
      : [];
  });
}

function renderProblemItems({ reasons }: Health, dayTransactions: readonly Transaction[]): string[] {
  const anomalies = dayTransactions.flatMap(({ anomaly }) => anomaly?.reason ?? []);
  return [
    ...reasons.map(
      ({ severity, code, message, fix }) =>
        `- **${severity}** \`${code}\`: ${escapeMarkdownProse(`${message} ${fix}`)}`,
    ),
    ...anomalies.map((reason) => `- **anomaly** \`${reason}\`: ${describeReasonCode(reason)}. See \`dream review\`.`),
  ];
}

function compareNewContentFirst(left: Transaction, right: Transaction): number {
  return Number(left.op === 'verify') - Number(right.op === 'verify');
}

function renderChangeItem(transaction: Transaction, store: Store): string {
  const [primaryChange, ...replacedChanges] = transaction.body?.changes ?? [];
  if (!primaryChange?.after) return '';
  const { id, project, content, evidence, check } = primaryChange.after;
  const activationSuffix = store.isPendingActivation(transaction)
    ? `; takes effect ${formatUtcMinute(transaction.effective_at ?? '')}`
    : '';
  const isEnforcement = isEnforcementChange(transaction.op);
  // The quotes of a learning do not explain a change that added none.
  const hasReason =
    isEnforcement ||
    transaction.op === 'deprecate' ||
    transaction.op === 'contradict' ||
    (transaction.op === 'verify' && isDeepStrictEqual(evidence, primaryChange.before?.evidence));
  return [
    `- **${describeOperation(transaction)}** in ${escapeMarkdown(project)}: ${formatExcerpt(content)} (\`${id}\`; ${formatSessionCount(evidence)}${activationSuffix})`,
    ...replacedChanges.slice(0, MAX_QUOTES).map(({ before }) => `  - was: ${formatExcerpt(before?.content ?? '')}`),
    ...renderCheckItems(transaction.op === 'verify' ? undefined : check),
    ...(hasReason
      ? [`  - because: ${formatExcerpt(transaction.body?.note ?? '')}`]
      : renderQuoteItems(evidence, MAX_QUOTES)),
    ...(isEnforcement ? [`  - to undo: \`dream revert ${transaction.id}\``] : []),
  ].join('\n');
}

function renderProposalItem(proposal: Proposal, store: Store, reason: string, maxQuoteCount: number): string {
  const { id, kind, project, evidence, targets, lesson } = proposal;
  const sessionSuffix = evidence.length > 0 ? `; ${formatSessionCount(evidence)}` : '';
  const details = `${escapeMarkdown(reason)} \`${id}\`${sessionSuffix}`.trim();
  return [
    `- **${kind}** in ${escapeMarkdown(project)}: ${formatExcerpt(getProposalText(proposal, store))} (${details})`,
    ...renderCheckItems((isEnforcementChange(kind) ? store.getHead(targets[0]?.id ?? '') : lesson)?.check),
    ...(isEnforcementChange(kind) ? [`  - because: ${formatExcerpt(proposal.justification)}`] : []),
    ...renderQuoteItems(evidence, maxQuoteCount),
  ].join('\n');
}

function renderCheckItems(check: Check | undefined): string[] {
  return check ? [`  - check: ${formatExcerpt(describeCheck(check))}`] : [];
}

function renderQuoteItems(evidence: readonly Quote[], maxCount: number): string[] {
  const selectedQuotes = evidence
    .toSorted((left, right) => Number(left.own_words) - Number(right.own_words))
    .slice(Math.max(0, evidence.length - maxCount));
  return selectedQuotes.map(
    (quote) =>
      `  - ${describeSpeaker(quote)}, ${formatUtcDay(quote.at)}: “${escapeMarkdown(truncateEnd(quote.text, MAX_QUOTE_CHARS))}”`,
  );
}

function renderRunSteps({ steps, started_at }: Run, hasMultipleRuns: boolean): string[] {
  const visibleSteps = steps.filter(
    ({ name, status, counts }) =>
      ['mine', 'analyze', 'integrate'].includes(name) || status === 'failed' || Object.values(counts).some(Boolean),
  );
  const items = visibleSteps.flatMap((step) => {
    const countSummary = formatCounts(step.counts);
    const droppedSummary = formatDroppedCounts(step.counts);
    const line = `- **${step.name}** ${escapeMarkdown(formatStepStatus(step))}${countSummary && `: ${escapeMarkdown(countSummary)}`}`;
    return droppedSummary ? [line, `  - left out: ${escapeMarkdown(droppedSummary)}`] : [line];
  });
  return [...(hasMultipleRuns ? [`Run of ${formatUtcMinute(started_at)}:`] : []), items.join('\n')];
}

function formatExcerpt(content: string): string {
  return escapeMarkdownProse(truncateEnd(content, MAX_TEXT_CHARS));
}
