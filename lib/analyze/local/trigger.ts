import type { CallActivity } from '../../domain/activity.ts';
import type { Matcher } from '../../domain/matcher.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import { getCommands } from '../../evidence/fixes.ts';
import { escapeRegex } from '../../triggers/matcher.ts';
import { MENTION } from '../../triggers/shell/mentions.ts';
import type { CommandFailure } from './diagnose.ts';
import {
  createCommandMatcher,
  buildCommandRegex,
  getPatternSubject,
  buildMissingSetupRegexes,
  buildArgumentsRegex,
} from './command-pattern.ts';
import type { CallHistory } from './call-history.ts';
import { getCommandHead } from '../../evidence/programs.ts';
import type { FailureFix } from './fix.ts';
import type { FailureKind } from './error-patterns/error-pattern.ts';
import { findCommonScope, isWithinScope } from '../../domain/location-scope.ts';

/** The failures of one mistake in one project, or in all projects. */
export interface FailureHistory {
  project: string;
  failures: readonly CommandFailure[];
}

export interface RecurringFailure extends FailureHistory {
  failures: [CommandFailure, ...CommandFailure[]];
}

export interface TriggerEvaluation {
  trigger: Matcher;
  failedCalls: CallActivity[];
  successfulCalls: CallActivity[];
  /** Whether the trigger meets the required precision, both overall and in recent calls. */
  isPrecise: boolean;
}

const MIN_PRECISION = 0.75;
/** Below `MIN_PRECISION` for hysteresis, so that single calls do not remove and restore a trigger. */
const MIN_RETAINED_PRECISION = 0.6;
const RECENT_CALL_COUNT = 12;
/** The number of consecutive successes after which a trigger counts as imprecise. */
const SUCCESSES_UNTIL_IMPRECISE = 2;
const MAX_PRIOR_SUCCESSES_PER_SESSION = 5;
const MAX_COMMON_ARGUMENTS = 3;
/** These causes persist once they appear, so earlier successes do not predict later calls. */
export const PERSISTENT_KINDS = new Set<FailureKind>([
  'flag',
  'name',
  'program',
  'directory',
  'ignored',
  'glob',
  'syntax',
]);

/** The precise trigger that matches the most failures and then the fewest successful calls, or null. */
export function selectBestTrigger(
  recurringFailure: RecurringFailure,
  fix: FailureFix | undefined,
  history: CallHistory,
): TriggerEvaluation | null {
  const triggers = [...new Set(listCandidateRegexes(recurringFailure, fix))].map(createCommandMatcher);
  const evaluations = triggers.flatMap((trigger) =>
    history.isValidMatcher(trigger) ? evaluateTrigger(trigger, recurringFailure, history) : [],
  );
  // Among many failures, a few share an argument by chance.
  const isTypical = ({ failedCalls }: TriggerEvaluation): boolean =>
    countCallSessions(failedCalls) >= 2 && failedCalls.length >= recurringFailure.failures.length / 2;
  const eligible = evaluations.filter((evaluation) => evaluation.isPrecise && isTypical(evaluation));
  return (
    eligible.sort(
      (left, right) =>
        right.failedCalls.length - left.failedCalls.length ||
        left.successfulCalls.length - right.successfulCalls.length,
    )[0] ?? null
  );
}

/** Whether the precision of a stored `trigger` has fallen below `MIN_RETAINED_PRECISION`. */
export function hasLostPrecision(trigger: Matcher, failureHistory: FailureHistory, history: CallHistory): boolean {
  const { isPrecise, successfulCalls } = evaluateTrigger(trigger, failureHistory, history, MIN_RETAINED_PRECISION);
  return !isPrecise && successfulCalls.length > 0;
}

/** Replays `trigger` over `history`. A call that failed for another reason is ignored. */
export function evaluateTrigger(
  trigger: Matcher,
  failureHistory: FailureHistory,
  history: CallHistory,
  minPrecision = MIN_PRECISION,
): TriggerEvaluation {
  const [firstFailure] = failureHistory.failures;
  const mistakeCalls = new Set(failureHistory.failures.map(({ call }) => call));
  const isFailure = (call: CallActivity): boolean => mistakeCalls.has(call);
  const matchedCalls: CallActivity[] = [];
  // A mistake of one package is delivered only there, so successes in other packages do not count against it.
  const { package: packageDirectory } = findCommonScope(
    failureHistory.project === GLOBAL_PROJECT ? [] : [...mistakeCalls],
  );
  for (const call of history.iterateMatchingCalls(trigger, failureHistory.project)) {
    if (!isWithinScope(call, { package: packageDirectory })) continue;
    if (isFailure(call) || hasSucceeded(call, firstFailure)) matchedCalls.push(call);
    // Beyond this match count, no later call can raise the precision to `minPrecision`.
    if (matchedCalls.length > (MAX_PRIOR_SUCCESSES_PER_SESSION + 2) * mistakeCalls.size) {
      return {
        trigger,
        failedCalls: [],
        successfulCalls: matchedCalls.filter((call) => !isFailure(call)),
        isPrecise: false,
      };
    }
  }
  const failedCalls = matchedCalls.filter(isFailure);
  // More successes before the first failure require more failing sessions to count as a permanent change.
  const firstFailureIndex = matchedCalls.findIndex(isFailure);
  const hasChanged =
    firstFailure &&
    PERSISTENT_KINDS.has(firstFailure.kind) &&
    firstFailureIndex <= MAX_PRIOR_SUCCESSES_PER_SESSION * countCallSessions(failedCalls);
  const relevantCalls = hasChanged ? matchedCalls.slice(Math.max(0, firstFailureIndex)) : matchedCalls;
  const meetsPrecision = (calls: CallActivity[]): boolean =>
    calls.filter(isFailure).length >= minPrecision * calls.length;
  const isPrecise =
    meetsPrecision(relevantCalls) &&
    meetsPrecision(relevantCalls.slice(-RECENT_CALL_COUNT)) &&
    relevantCalls.slice(-SUCCESSES_UNTIL_IMPRECISE).some(isFailure);
  return { trigger, failedCalls, successfulCalls: relevantCalls.filter((call) => !isFailure(call)), isPrecise };
}

function hasSucceeded(call: CallActivity, failure: CommandFailure | undefined): boolean {
  if (call.outcome !== 'ok' || call.error) return false;
  // `cat directory 2>/dev/null | head` exits with 0 whatever the status of `cat`.
  const sameProgramCommands = getCommands(call).filter(({ argv }) => argv[0] === failure?.command.argv[0]);
  return !(
    failure &&
    PERSISTENT_KINDS.has(failure.kind) &&
    sameProgramCommands.length > 0 &&
    sameProgramCommands.every(({ silenced }) => silenced)
  );
}

export function countCallSessions(calls: readonly CallActivity[]): number {
  return new Set(calls.map(({ session }) => session)).size;
}

/** Up to `MAX_COMMON_ARGUMENTS` arguments after `head` that every failing command contains. */
export function findCommonArguments(failures: RecurringFailure['failures'], head: readonly string[]): string[] {
  const isShared = (word: string): boolean => failures.every(({ command }) => command.argv.includes(word));
  const args = failures[0].command.argv.slice(head.length).filter((word) => !word.includes(MENTION));
  return args.filter(isShared).slice(0, MAX_COMMON_ARGUMENTS);
}

/** From the broadest to the narrowest. */
function listCandidateRegexes({ failures, project }: RecurringFailure, fix: FailureFix | undefined): string[] {
  const { kind, commandPattern, command } = failures[0];
  if (commandPattern.head === null && commandPattern.argument === null) return [];
  const head = commandPattern.head ?? getCommandHead(command.argv);
  const hasSetupFix = head.length > 0 && fix?.text.includes(` ${head.join(' ')}`);
  const missingSetupRegexes = hasSetupFix ? buildMissingSetupRegexes({ ...commandPattern, head }) : [];
  // A missing program fails whatever its arguments.
  if (kind === 'program' || head.length === 0) return [buildCommandRegex(commandPattern), ...missingSetupRegexes];
  const commonArguments = findCommonArguments(failures, head);
  // A regex without `commandPattern.argument` would match a different mistake.
  const argumentLists = [...commonArguments.map((word) => [word]), commonArguments].filter((args) =>
    args.some((word) => !commandPattern.argument || word.includes(getPatternSubject(commandPattern))),
  );
  const patterns = [
    buildCommandRegex(commandPattern),
    // One cause has several patterns when a wrapper ran some of the commands.
    [...new Set(failures.map((failure) => buildCommandRegex(failure.commandPattern)))].join('|'),
    buildCommandRegex({ ...commandPattern, head }),
    buildCommandRegex({ ...commandPattern, head }, true),
    ...argumentLists.map((args) => buildArgumentsRegex(head, args)),
    ...missingSetupRegexes,
  ];
  // An exact command line is specific to its project.
  return project === GLOBAL_PROJECT ? patterns : [...patterns, `^${escapeRegex(failures.at(-1)?.command.text ?? '')}$`];
}
