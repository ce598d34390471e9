import type { CallActivity } from '../../domain/activity.ts';
import type { Config } from '../../domain/config.ts';
import type { Matcher } from '../../domain/matcher.ts';
import { appliesToProject, GLOBAL_PROJECT } from '../../domain/scope.ts';

import type { CommandFailure } from './diagnose.ts';
import { isProjectFix } from './global-scope.ts';
import type { CallHistory, FailureGroup } from './call-history.ts';
import { HistoryCache } from './history-cache.ts';

import { type ConfirmedFix, findCommonFix, type FailureFix } from './fix.ts';

import { selectBestTrigger, type RecurringFailure, countCallSessions } from './trigger.ts';
import { explainsFailure, getComparisonKey, isPathFailure } from './cause.ts';
import { isResolved } from './resolution.ts';
import { isPossibleMistake, isProjectIndependent, isActionable } from './filters.ts';

/** An actionable failure that occurred in several sessions. */
export interface Mistake extends RecurringFailure {
  /** Null if no pattern distinguishes the failing calls from the successful ones. */
  trigger: Matcher | null;
  /** The agent's corrected command, which succeeded. */
  fix: FailureFix | null;
}

type PromotionThresholds = Pick<Config, 'promotion_min_sessions' | 'promotion_min_slugs'>;

const MIN_SESSIONS = 2;

const mistakesByGroup = new HistoryCache<FailureGroup, Mistake[]>();
const mistakesByProjectFailures = new HistoryCache<CommandFailure[], Mistake[]>();

/** Sorted by session count, descending. */
export function findMistakes(history: CallHistory, thresholds: PromotionThresholds): Mistake[] {
  const mistakes = history.listFailureGroups().flatMap((group) => {
    const { failures } = group;
    if (failures.length < MIN_SESSIONS) return [];
    const version = `${failures.length} ${thresholds.promotion_min_sessions} ${thresholds.promotion_min_slugs}`;
    return mistakesByGroup.getOrCompute(history, group, version, () => evaluateGroup(group, history, thresholds));
  });
  const weighted = mistakes.map((mistake) => ({ mistake, weight: computeWeight(mistake) }));
  return deduplicateMistakes(weighted.sort((left, right) => right.weight - left.weight).map(({ mistake }) => mistake));
}

/** The global mistake or the per-project mistakes that `failures` of one cause amount to. */
function evaluateGroup(
  { failures, failuresByProject }: FailureGroup,
  history: CallHistory,
  thresholds: PromotionThresholds,
): Mistake[] {
  const [firstFailure] = failures;
  const canBeGlobal =
    firstFailure !== undefined &&
    isProjectIndependent(firstFailure) &&
    failuresByProject.size >= thresholds.promotion_min_slugs &&
    countCallSessions(listFailedCalls(failures)) >= thresholds.promotion_min_sessions &&
    !isProjectSpecificFix(findConfirmedFix(failures, history)?.fix);
  const globalMistakes = canBeGlobal ? evaluateFailures(GLOBAL_PROJECT, failures, history) : [];
  // A trigger that is precise in only some projects is preferred there to a global learning without one.
  if (globalMistakes[0]?.trigger) return globalMistakes;
  const projectMistakes = [...failuresByProject].flatMap(([project, projectFailures]) =>
    mistakesByProjectFailures.getOrCompute(history, projectFailures, String(projectFailures.length), () =>
      evaluateFailures(project, projectFailures, history),
    ),
  );
  return globalMistakes.length > 0 && !projectMistakes.some(({ trigger }) => trigger)
    ? globalMistakes
    : projectMistakes;
}

/** A fix that depends on the project shows that the cause does too. Dropping a prefix adds nothing to the command. */
function isProjectSpecificFix(fix: FailureFix | undefined): boolean {
  if (!fix || fix.failedText.endsWith(` ${fix.text}`)) return false;
  return isProjectFix(fix.text) && !isProjectFix(fix.failedText);
}

export function listFailedCalls(failures: readonly CommandFailure[]): CallActivity[] {
  return failures.map(({ call }) => call);
}

function findConfirmedFix(failures: readonly CommandFailure[], history: CallHistory): ConfirmedFix | null {
  return findCommonFix(failures.map((failure) => history.findFixAfter(failure)).filter((fix) => fix !== null));
}

function evaluateFailures(project: string, failures: CommandFailure[], history: CallHistory): Mistake[] {
  const [first] = failures;
  if (!first || failures.every(({ call }) => call.session === first.call.session)) return [];
  const recurringFailure: RecurringFailure = { project, failures: [first, ...failures.slice(1)] };
  const confirmedFix = findConfirmedFix(failures, history);
  // Replaying triggers is expensive, and most failures are rejected without it.
  if (!isPossibleMistake(recurringFailure, confirmedFix) || !history.isValidMatcher(first.mistake)) return [];
  const bestEvaluation = selectBestTrigger(recurringFailure, confirmedFix?.fix, history);
  if (!isActionable(recurringFailure, confirmedFix, bestEvaluation) || isResolved(recurringFailure, history)) return [];
  return [{ ...recurringFailure, trigger: bestEvaluation?.trigger ?? null, fix: confirmedFix?.fix ?? null }];
}

function computeWeight({ failures, trigger }: Mistake): number {
  return countCallSessions(listFailedCalls(failures)) + (trigger ? 0.5 : 0) + failures.length / 1e6;
}

/** One failed call can be attributed to several commands or paths. Retains the mistake that is first in `rankedMistakes`. */
function deduplicateMistakes(rankedMistakes: readonly Mistake[]): Mistake[] {
  const retainedByKey = new Map<string, Mistake[]>();
  const retainedByCall = new Map<CallActivity, Mistake[]>();
  return rankedMistakes.filter((mistake) => {
    const [failure] = mistake.failures;
    const isOverlapping = ({ project, failures }: Mistake): boolean =>
      appliesToProject(project, mistake.project) && getKindGroup(failures[0]) === getKindGroup(failure);
    const comparable = retainedByKey.getOrInsert(getComparisonKey(failure), []);
    if (comparable.some((other) => isOverlapping(other) && explainsFailure(other.failures[0], failure))) return false;
    const calls = listFailedCalls(mistake.failures);
    const uncoveredCalls = calls.filter((call) => !retainedByCall.get(call)?.some(isOverlapping));
    if (countCallSessions(uncoveredCalls) < MIN_SESSIONS) return false;
    comparable.push(mistake);
    for (const call of calls) retainedByCall.getOrInsert(call, []).push(mistake);
    return true;
  });
}

function getKindGroup(failure: CommandFailure): string {
  return isPathFailure(failure) ? 'path' : failure.kind;
}
