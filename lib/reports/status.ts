import type { Run } from '../domain/run.ts';
import { formatUsd, formatSingleLine, formatCount } from '../text/display.ts';
import { formatModelStatus, type ModelStatus } from '../model/destination-summary.ts';
import type { Status } from '../health/status.ts';
import { getRunResult, RUN_RESULT_LABELS } from '../domain/run-result.ts';
import type { RunSummary } from '../health/run-summary.ts';
import { formatRetainedCheckUsage } from './check-report.ts';
import { describeEstimate, formatCost } from './cost.ts';
import { describeEffect } from './effect.ts';
import { formatUtcMinute } from './format.ts';

export function formatStatus(status: Status & { model: ModelStatus }, homeDirectory: string): string[] {
  const { last_run: run, last_night, spend, check_usage } = status;
  return [
    `Health       ${status.status}`,
    ...status.reasons.flatMap(({ severity, code, message, fix }) => [
      `  ${severity} ${code}: ${formatSingleLine(message)}`,
      `    ${formatSingleLine(fix)}`,
    ]),
    `Last run     ${run ? formatRun(run) : 'none'}`,
    ...(last_night ? [`Last night   ${formatNightTotals(last_night)}`] : []),
    `Integration  ${status.mode}${status.breaker.suspended ? ', suspended' : ''}`,
    ...formatModelStatus(status.model).map((line, index) => `${(index === 0 ? 'Model' : '').padEnd(13)}${line}`),
    ...formatStoreCounts(status),
    ...status.effect.map(describeEffect).map(({ headline, subject }) => `Effect       ${headline} ${subject}`),
    ...(check_usage.refusals + check_usage.requests > 0
      ? [`Checks       ${formatRetainedCheckUsage(check_usage)}`]
      : []),
    `Spend        ${formatUsd(spend.today)} of ${formatUsd(status.daily_cap)} today (UTC); ${formatUsd(status.spend_7d)} in 7 days; ${formatUsd(status.spend_30d)} of ${formatUsd(status.budget_30d)} in 30`,
    ...(spend.estimated_30d > 0 ? [`             ${describeEstimate(spend.estimated_30d)}`] : []),
    `Home         ${homeDirectory}`,
    '',
    '`dream digest` shows what the last night did, and `dream --help` lists the commands.',
  ];
}

function formatStoreCounts({ journal_readable, learnings, pending_count }: Status): string[] {
  if (!journal_readable) return ['Learnings    unknown, since the journal cannot be read'];
  return [
    `Learnings    ${learnings.live} live in ${formatCount(learnings.projects, 'project')}; ${formatCount(learnings.dwelling, 'change dwells', 'changes dwell')}; ${learnings.learned_today} learned today`,
    `Proposals    ${pending_count} waiting`,
  ];
}

function formatNightTotals({ funnel: { sessions, proposals, applied }, cost }: RunSummary): string {
  const parts = [
    sessions !== null && formatCount(sessions, 'session'),
    proposals !== null && formatCount(proposals, 'proposal'),
    applied !== null && `${applied} applied`,
    cost ? formatCost(cost) : 'cost not recorded',
  ];
  return parts.filter(Boolean).join(', ');
}

function formatRun(run: Run): string {
  const { started_at, current_step, steps, offline } = run;
  const failedStepNames = steps.filter(({ status }) => status === 'failed').map(({ name }) => name);
  const stepNames = current_step ?? failedStepNames.join(', ');
  return `${RUN_RESULT_LABELS[getRunResult(run)]}${stepNames ? ` (${stepNames})` : ''}, started ${formatUtcMinute(started_at)}${offline ? ', offline' : ''}`;
}
