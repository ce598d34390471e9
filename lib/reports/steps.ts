import type { Counts } from '../base/collections.ts';
import type { StepRecord } from '../domain/run.ts';
import { formatUsd, formatInteger, formatSingleLine } from '../text/display.ts';
import { describeReasonCode } from './reasons.ts';

const DROPPED_PREFIX = 'dropped.';
// Breakdowns, token counts and byte counts would obscure the main counts, so they appear only in the run record.
const DETAIL_KEY_PATTERN = /\.|_tokens$|^bytes$/;

export function formatStepSummary(step: StepRecord): string {
  const droppedSummary = formatDroppedCounts(step.counts);
  const details = [
    formatStepStatus(step),
    formatCounts(step.counts),
    droppedSummary && `left out: ${droppedSummary}`,
  ].filter(Boolean);
  return `${step.name.padEnd(15)} ${details.join('; ')}`;
}

/** The summary line, followed by the step's notes and problems. */
export function formatStepDetails(step: StepRecord): string[] {
  const problems = step.problems.flatMap(({ message, fix }) => [
    `! ${formatSingleLine(message)}`,
    `  ${formatSingleLine(fix)}`,
  ]);
  return [formatStepSummary(step), ...[...step.notes, ...problems].map((line) => `  ${line}`)];
}

export function formatStepStatus({ status, reason }: StepRecord): string {
  return reason ? `${status} (${describeReasonCode(reason)})` : status;
}

export function formatCounts(counts: Counts): string {
  return listNonzeroCounts(counts)
    .filter(([key]) => !DETAIL_KEY_PATTERN.test(key))
    .map(([key, count]) =>
      key.endsWith('_usd')
        ? `${describeReasonCode(key.slice(0, -4))} ${formatUsd(count)}`
        : `${describeReasonCode(key)} ${formatInteger(count)}`,
    )
    .join(', ');
}

export function formatDroppedCounts(counts: Counts): string {
  return listDroppedCounts(counts)
    .map(([reason, count]) => `${reason} ${formatInteger(count)}`)
    .join(', ');
}

export function listDroppedCounts(counts: Counts): [reason: string, count: number][] {
  return listNonzeroCounts(counts)
    .filter(([key]) => key.startsWith(DROPPED_PREFIX))
    .map(([key, count]) => [describeReasonCode(key.slice(DROPPED_PREFIX.length)), count]);
}

function listNonzeroCounts(counts: Counts): [string, number][] {
  return Object.entries(counts).filter(([, count]) => count !== 0);
}
