import { describeReplay, type ReplayExample, type ReplaySummary } from '../evidence/check-replay.ts';
import { DELIVERY_RETENTION_DAYS } from '../recall/prune.ts';
import type { CheckRow, CheckUsage } from '../recurrence/check-usage.ts';
import type { ProposalReplay } from '../recurrence/replay-learnings.ts';
import { formatCount, formatSingleLine } from '../text/display.ts';
import { describeCheck } from '../triggers/checks/describe.ts';
import { formatUtcMinute } from './format.ts';

const MAX_PRINTED_EXAMPLES = 3;

export const CHECK_STATE_LABELS: Record<CheckRow['state'], string> = {
  enforced: 'enforced',
  guard: 'guard is on',
  note: 'not enforced yet',
  waiting: 'waits for you',
  rejected: 'you declined to enforce it',
  demoted: 'a note again',
  off: 'enforcement is off',
  inactive: 'not live',
};

export function formatCheckUsage({ refusals, requests, overrides }: CheckUsage): string {
  const requestCounts = requests > 0 ? [formatCount(requests, 'request to go on', 'requests to go on')] : [];
  return [formatCount(refusals, 'refusal'), ...requestCounts, formatCount(overrides, 'override')].join(', ');
}

/** `usage` must be counted over the whole check log. */
export function formatRetainedCheckUsage(usage: CheckUsage): string {
  return `${formatCheckUsage(usage)} in ${DELIVERY_RETENTION_DAYS} days`;
}

export function formatReplayCounts(summary: ReplaySummary): string {
  return `${describeReplay(summary)}${summary.is_sound ? '' : ' That is a large share of ordinary work.'}`;
}

/** The counts of a replay, and its latest violations. */
export function formatReplay(summary: ReplaySummary): string[] {
  return [formatReplayCounts(summary), ...summary.examples.slice(0, MAX_PRINTED_EXAMPLES).map(formatExample)];
}

/** Omits the counts if `justification` has the same ones. */
export function formatProposedCheck(replay: ProposalReplay | undefined, justification: string): string[] {
  if (!replay) return [];
  const replayLines = formatReplay(replay).slice(justification.includes(describeReplay(replay)) ? 1 : 0);
  return [`check: ${formatSingleLine(describeCheck(replay.check))}`, ...replayLines];
}

function formatExample({ at, session, input }: ReplayExample): string {
  return `  ${formatUtcMinute(at)}  session ${formatSingleLine(session)}  ${formatSingleLine(input)}`;
}
