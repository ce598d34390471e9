import { formatUtcDay } from '../../base/clock.ts';
import { isUnderDevelopment } from '../../evidence/programs.ts';
import { containsPath } from '../../evidence/project-terms.ts';
import { isCheck } from '../../evidence/red-checks.ts';
import type { CommandFailure } from './diagnose.ts';
import type { ConfirmedFix } from './fix.ts';
import { type RecurringFailure, countCallSessions, type TriggerEvaluation } from './trigger.ts';

const EXISTENCE_CHECK_PROGRAM = /^(?:ls|test|\[|stat|find|rm|du|file|wc)$/;
const READ_PROGRAM = /^(?:cat|head|tail|sed|nl|rg|grep)$/;
const MIN_SESSIONS_FOR_READS = 3;

/** Whether `recurringFailure` can be a mistake, as opposed to an ordinary failure during development. */
export function isPossibleMistake(recurringFailure: RecurringFailure, confirmedFix: ConfirmedFix | null): boolean {
  const { kind, command } = recurringFailure.failures[0];
  if (['flag', 'name', 'other'].includes(kind) && isUnderDevelopment(command.argv) && isOnOneDay(recurringFailure))
    return false;
  // Failing tests print these errors too. Only a changed command that succeeded shows that the command was the cause.
  if (kind === 'other' || kind === 'module') return Boolean(confirmedFix?.fix.change);
  if (kind === 'parent') return confirmedFix !== null;
  return kind !== 'path' || confirmedFix !== null || isPathRequired(recurringFailure);
}

/** Whether there is a fix, trigger or advice that can prevent the next failure. */
export function isActionable(
  { failures: [failure] }: RecurringFailure,
  confirmedFix: ConfirmedFix | null,
  bestEvaluation: TriggerEvaluation | null,
): boolean {
  const alwaysFails = bestEvaluation?.successfulCalls.length === 0;
  switch (failure.kind) {
    case 'other':
    case 'module':
      return (confirmedFix?.sessionCount ?? 0) >= 2 || (alwaysFails && !isCheck(failure.command.argv));
    case 'parent':
      return alwaysFails;
    case 'path':
      return confirmedFix !== null || alwaysFails;
    case 'hook':
      return bestEvaluation !== null || confirmedFix !== null;
    default:
      return (
        bestEvaluation !== null ||
        confirmedFix !== null ||
        failure.advice !== null ||
        failure.commandPattern.argument !== null
      );
  }
}

/** Whether the cause lies in the shell or a tool, and the mistake names no path or file. */
export function isProjectIndependent(failure: CommandFailure): boolean {
  const { kind, commandPattern, command, signature } = failure;
  if (containsPath(commandPattern.label)) return false;
  if (kind === 'name') return /^(?:gh|glab|kubectl|docker|cargo|rg)$/.test(command.argv[0] ?? '');
  if (kind === 'glob') return !signature.endsWith(` ${commandPattern.label}`);
  return kind === 'flag' || kind === 'syntax' || kind === 'usage' || kind === 'program';
}

function isOnOneDay({ failures }: RecurringFailure): boolean {
  const firstDay = formatUtcDay(failures[0].call.at);
  return failures.every(({ call }) => formatUtcDay(call.at) === firstDay);
}

/** Whether enough sessions depended on the missing path. An existence check does not count. */
function isPathRequired({ failures }: RecurringFailure): boolean {
  const blockingFailures = failures.filter(
    ({ call, command }) => call.outcome === 'failed' && !EXISTENCE_CHECK_PROGRAM.test(command.argv[0] ?? ''),
  );
  const isReadOnly = blockingFailures.every(
    ({ call, command }) => call.tool !== 'Bash' || READ_PROGRAM.test(command.argv[0] ?? ''),
  );
  return countCallSessions(blockingFailures.map(({ call }) => call)) >= (isReadOnly ? MIN_SESSIONS_FOR_READS : 2);
}
