import { deduplicateBy } from '../../base/collections.ts';
import type { CallActivity } from '../../domain/activity.ts';
import { getCommands } from '../../evidence/fixes.ts';
import { isSetupCommand } from '../../evidence/safety.ts';
import { compileMatcher } from '../../triggers/matcher.ts';
import type { SimpleCommand } from '../../triggers/shell/commands.ts';
import type { CallHistory } from './call-history.ts';
import { buildCommandRegex, createCommandMatcher } from './command-pattern.ts';
import type { CommandFailure } from './diagnose.ts';
import { countCallSessions, type FailureHistory, PERSISTENT_KINDS } from './trigger.ts';
import { getDaysSince } from '../../base/clock.ts';
import { findCommonScope, isWithinScope, type LocationScope } from '../../domain/location-scope.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';

const MIN_SUCCESSFUL_SESSIONS = 2;
const BRANCH_LIFETIME_DAYS = 14;
// A command in such a line may not have run at all.
const CONDITIONAL_SYNTAX = /\|\||(?:^|[\s;])(?:if|case) /;

/**
 * Whether the failing form has succeeded, uncorrected, in several sessions since its last failure, as after a program
 * is installed or a script is added. A call that follows the advice is no evidence against it.
 */
export function isResolved({ project, failures }: FailureHistory, history: CallHistory): boolean {
  const [firstFailure, lastFailure] = [failures[0], failures.at(-1)];
  if (!firstFailure || !lastFailure) return false;
  const isPersistent = PERSISTENT_KINDS.has(firstFailure.kind);
  const laterSuccesses: CallActivity[] = [];
  const earlierSuccesses: CallActivity[] = [];
  const scope = findCommonScope(project === GLOBAL_PROJECT ? [] : failures.map(({ call }) => call));
  for (const call of iterateUncorrectedSuccesses({ project, failures }, history)) {
    if (!isComparableLocation(call, scope, lastFailure)) continue;
    if (call.at > lastFailure.call.at) laterSuccesses.push(call);
    // A form that alternates between failure and success depends on a step before it, so more successes prove nothing.
    else if (!isPersistent) return false;
    else if (call.at > firstFailure.call.at) earlierSuccesses.push(call);
  }
  return countCallSessions(laterSuccesses) >= MIN_SUCCESSFUL_SESSIONS + countCallSessions(earlierSuccesses);
}

/**
 * Whether a success at the location of `call` is evidence about failures in `scope`. A branch can rename a script, but
 * it counts as merged `BRANCH_LIFETIME_DAYS` after `lastFailure`.
 */
function isComparableLocation(call: CallActivity, scope: LocationScope, lastFailure: CommandFailure): boolean {
  const isBranchSpecific =
    lastFailure.kind === 'name' && getDaysSince(lastFailure.call.at, new Date(call.at)) < BRANCH_LIFETIME_DAYS;
  return isWithinScope(call, isBranchSpecific ? scope : { package: scope.package });
}

function* iterateUncorrectedSuccesses(
  { project, failures }: FailureHistory,
  history: CallHistory,
): Generator<CallActivity> {
  const failedProjects = new Set(failures.map(({ call }) => call.project));
  const failedCommands = new Set(failures.map(({ command }) => command.typed));
  const failedModifiers = new Set(failures.flatMap((failure) => listModifiers(failure.call, failure.command, failure)));
  for (const failure of deduplicateBy(failures, ({ commandPattern }) => buildCommandRegex(commandPattern))) {
    const { kind, commandPattern } = failure;
    const matcher = createCommandMatcher(buildCommandRegex(commandPattern));
    if (!history.isValidMatcher(matcher)) continue;
    const matchesPattern = compileMatcher(matcher);
    // Unless the error names one word of the command, any operand may have been its cause.
    const isOperandIndependent = PERSISTENT_KINDS.has(kind) || commandPattern.argument !== null;
    const isUncorrected = (call: CallActivity, command: SimpleCommand): boolean =>
      (isOperandIndependent ? matchesPattern(command.text) : failedCommands.has(command.typed)) &&
      listModifiers(call, command, failure).every((modifier) => failedModifiers.has(modifier));
    for (const call of history.iterateMatchingCalls(matcher, project)) {
      if (call.outcome !== 'ok' || call.error !== null || !failedProjects.has(call.project)) continue;
      if (getCommands(call).some((command) => isUncorrected(call, command) && isSuccessVisible(call, command, failure)))
        yield call;
    }
  }
}

/** What a correction can add to `command`: a setup command, a wrapper, a variable, a flag or another program. */
function listModifiers(call: CallActivity, { argv, typed }: SimpleCommand, { kind }: CommandFailure): string[] {
  const setupCommands = getCommands(call).flatMap((command) => (isSetupCommand(command.typed) ? command.typed : []));
  const wrapperWords = typed.split(' ').filter((word) => !argv.some((argument) => argument.includes(word)));
  // No flag corrects a missing program.
  const flags = kind === 'program' ? [] : argv.filter((argument) => argument.startsWith('-'));
  return [argv[0] ?? '', ...setupCommands, ...wrapperWords, ...flags];
}

/** The errors of `PERSISTENT_KINDS` are found in the output, so they need no exit status. */
function isSuccessVisible(call: CallActivity, command: SimpleCommand, { kind }: CommandFailure): boolean {
  if (!command.isStatusMasked) return true;
  return PERSISTENT_KINDS.has(kind) && !command.silenced && !CONDITIONAL_SYNTAX.test(call.input);
}
