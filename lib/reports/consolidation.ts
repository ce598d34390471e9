import type {
  ConsolidationDiff,
  ConsolidationView,
  ConsolidationRecord,
  ConsolidationProposalView,
} from '../domain/consolidation.ts';
import type { Learning } from '../domain/learning.ts';
import type { ProposalKind } from '../domain/proposal.ts';
import { formatUsd, formatSingleLine, formatCount } from '../text/display.ts';
import { formatQuote } from './listings.ts';
import { getResult, RUN_RESULT_LABELS } from '../domain/run-result.ts';
import { describeReasonCode } from './reasons.ts';
import { formatUtcMinute } from './format.ts';

const MAX_QUOTES = 3;
const ACTION_LABELS: Record<ProposalKind, string> = {
  merge: 'merge',
  supersede: 'revise',
  deprecate: 'retire',
  contradict: 'doubt',
  add: 'add',
  verify: 'confirm',
  enforce: 'enforce',
  demote: 'demote',
};
const STATUS_LABELS = {
  open: '',
  blocked: 'cannot be applied',
  applied: 'applied',
  undone: 'applied, then undone',
  overtaken: 'done by another dream',
  rejected: 'rejected',
};

/** The run's result, followed by the commands that review and apply its proposals. */
export function formatConsolidationSummary(diff: ConsolidationDiff, record: ConsolidationRecord): string[] {
  const { dream_id, proposals } = diff;
  const nextSteps = [
    '',
    'Nothing has changed yet.',
    `  dream consolidate review ${dream_id}   to read the diff`,
    `  dream consolidate apply ${dream_id}    to apply it; add --interactive to choose`,
  ];
  return [...formatHeader(diff, record), ...(proposals.length > 0 ? nextSteps : [])];
}

export function formatDiff(view: ConsolidationView): string[] {
  const { dream_id, proposals } = view;
  const openCount = proposals.filter(({ status }) => status === 'open').length;
  const hasBlockedProposal = proposals.some(({ status }) => status === 'blocked');
  const command = `dream consolidate apply ${dream_id}${hasBlockedProposal ? ' --interactive' : ''}`;
  return [
    ...formatHeader(view, view.receipt),
    ...proposals.flatMap((proposal) => ['', ...formatProposalDiff(proposal)]),
    ...(openCount > 0 ? ['', `${formatCount(openCount, 'proposal is', 'proposals are')} open: ${command}`] : []),
  ];
}

/** Line markers: `-` is removed, `+` is added, `=` is unchanged. */
export function formatProposalDiff(proposal: ConsolidationProposalView): string[] {
  const { id, kind, project, detector, confidence, status, obstacle, lesson, before, cited, evidence } = proposal;
  const marker = kind === 'verify' || kind === 'contradict' ? '=' : '-';
  const changesCategory =
    lesson !== null && before.some((target) => target && target.category !== (lesson.category ?? target.category));
  const formatContent = ({ content, category }: Pick<Learning, 'content' | 'category'>): string =>
    formatSingleLine(changesCategory ? `[${category ?? 'no category'}] ${content}` : content);
  const statusSuffix = status === 'open' ? '' : ` [${STATUS_LABELS[status]}]`;
  return [
    `${formatSingleLine(id)}  ${ACTION_LABELS[kind]} in ${formatSingleLine(project)} (${formatSingleLine(detector)}, confidence ${confidence})${statusSuffix}`,
    ...before.map((target) =>
      target
        ? `  ${marker} ${formatSingleLine(target.id)}  ${formatContent(target)}`
        : `  ${marker} (a learning that is gone)`,
    ),
    ...(lesson ? [`  + ${' '.repeat(before[0] ? before[0].id.length + 2 : 0)}${formatContent(lesson)}`] : []),
    `  because: ${formatSingleLine(proposal.justification)}`,
    ...cited.map((learning) => `  see ${formatSingleLine(learning.id)}: ${formatSingleLine(learning.content)}`),
    ...evidence.slice(-MAX_QUOTES).map(formatQuote),
    ...(obstacle ? [`  ${formatSingleLine(obstacle)}`] : []),
  ];
}

export function formatConsolidationRecord(record: ConsolidationRecord): string {
  const { dream_id, started_at, trigger, dry_run, reason, proposals_count, cost_usd } = record;
  const result = RUN_RESULT_LABELS[getResult(record)];
  const parts = [
    dry_run ? 'dry run' : trigger,
    reason ? `${result} (${reason})` : result,
    formatCount(proposals_count, 'proposal'),
  ];
  return `${dream_id}  ${formatUtcMinute(started_at)}  ${[...parts, ...(cost_usd > 0 ? [formatUsd(cost_usd)] : [])].join(', ')}`;
}

function formatHeader(
  { dream_id, scope, proposals, metrics }: ConsolidationDiff,
  record: ConsolidationRecord | null,
): string[] {
  const kindCounts = Object.entries(ACTION_LABELS).flatMap(([kind, action]) => {
    const count = proposals.filter((proposal) => proposal.kind === kind).length;
    return count > 0 ? `${count} to ${action}` : [];
  });
  const scopeSummary =
    formatCount(metrics.scope_size_memories, 'learning') + (scope === '*' ? '' : ` in ${formatSingleLine(scope)}`);
  const stateSuffix = record && record.state !== 'completed' ? ` (${RUN_RESULT_LABELS[getResult(record)]})` : '';
  const proposalSummary =
    kindCounts.length > 0 ? `${formatCount(proposals.length, 'proposal')}: ${kindCounts.join(', ')}` : 'no proposals';
  return [
    `Dream ${dream_id}${stateSuffix} read ${scopeSummary} and has ${proposalSummary}.`,
    ...(record ? formatRecordDetails(record) : []),
  ];
}

function formatRecordDetails({
  model,
  reviewed,
  to_review,
  cost_usd,
  dry_run,
  summary,
  counts,
  notes,
  problems,
}: ConsolidationRecord): string[] {
  const droppedCounts = Object.entries(counts).flatMap(([key, count]) =>
    key.startsWith('dropped.') ? `${count} ${describeReasonCode(key.slice('dropped.'.length))}` : [],
  );
  return [
    to_review > 0 &&
      !dry_run &&
      `${model} reviewed ${reviewed} of ${formatCount(to_review, 'learning')} for ${formatUsd(cost_usd)}.`,
    summary,
    droppedCounts.length > 0 && `Left out: ${droppedCounts.join('; ')}.`,
    ...notes,
    ...problems.map(({ message, fix }) => `${message} ${fix}`),
  ].flatMap((line) => (line ? formatSingleLine(line) : []));
}
