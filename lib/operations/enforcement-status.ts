import type { Context } from '../domain/context.ts';
import { isCheckEnforced } from '../domain/enforcement.ts';
import type { Learning } from '../domain/learning.ts';
import { formatUtcDay } from '../base/clock.ts';
import { findHookProblems } from '../install/problems.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { listRejections } from '../proposals/rejections.ts';
import { isEnforcementRejected } from '../recurrence/check-usage.ts';
import { hasCheck, replayLearnings } from '../recurrence/replay-learnings.ts';
import { formatReplay } from '../reports/check-report.ts';
import { describeCheck } from '../triggers/checks/describe.ts';
import { formatSingleLine } from '../text/display.ts';

/** Says in one line whether hooks enforce the check of a live `learning`, and why not. */
export function describeEnforcement(learning: Learning, config: Context['config'], store: Store): string {
  const { check_status } = learning;
  if (config.enforcement === 'off') return 'no, until you run `dream config set enforcement escalate`';
  if (!check_status && isEnforcementRejected(learning, listRejections(store))) return 'no, you declined to enforce it';
  if (!check_status)
    return `${config.enforcement === 'always' ? 'after the next run' : 'once the rule is broken after delivery'}, if its replay is sound`;
  return isCheckEnforced(learning, config)
    ? `since ${formatUtcDay(check_status.since)}`
    : 'no, it was overridden repeatedly';
}

/** The lines that follow `--check`: its meaning, its replay, and what keeps the agent's hooks from enforcing it. */
export function formatCheckResult(context: Context, learning: Learning): string[] {
  if (!hasCheck(learning)) return [];
  const isEnforced = isCheckEnforced(learning, context.config);
  return [
    `Check: ${formatSingleLine(describeCheck(learning.check))}`,
    ...replayLearnings(context.home, [learning], context.now()).flatMap(({ summary }) => formatReplay(summary)),
    `Enforced: ${describeEnforcement(learning, context.config, openStore(context))}`,
    ...(isEnforced ? findHookProblems(context.home) : []).map(({ message, fix }) => `${message} ${fix}`),
  ];
}
