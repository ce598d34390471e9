import type { CallActivity } from '../../domain/activity.ts';
import type { Matcher } from '../../domain/matcher.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import { FIX_WINDOW_CALLS } from '../../evidence/fixes.ts';
import { isGuardRefusal } from '../../evidence/guard-refusal.ts';
import { validateMatcher } from '../../triggers/matcher.ts';
import { normalizeForPrefilter } from '../../triggers/prefilter.ts';
import { getCauseKey, splitMistakeMatcher } from './cause.ts';
import { diagnoseCall, type CommandFailure } from './diagnose.ts';
import { findFailureFix, type FailureFix } from './fix.ts';
import { type IndexedCall, TriggerReplay } from './trigger-replay.ts';

/** The result of a computation that reads a `CallHistory`. */
export interface TrackedResult<T> {
  value: T;
  /** False once a call is added that the computation would read. */
  isCurrent: () => boolean;
}

/** The failures of one cause, oldest first. `CallHistory.add` appends to the arrays. */
export interface FailureGroup {
  failures: CommandFailure[];
  failuresByProject: Map<string, CommandFailure[]>;
}

/** An append-only index of calls, so that a backtest processes each call once and cannot read later calls. */
export class CallHistory {
  readonly #projects = new Map<string, IndexedCall[]>();
  readonly #sessions = new Map<string, CallActivity[]>();
  readonly #nextCallIndexes = new Map<CallActivity, number>();
  readonly #failureGroups = new Map<string, FailureGroup>();
  readonly #causeKeysByPattern = new Map<string, string>();
  readonly #patternsByMistake = new WeakMap<Matcher, string[]>();
  readonly #guardRefusalRecords = new Set<string>();
  readonly #fixCache = new Map<CommandFailure, { endIndex: number; fix: FailureFix | null }>();
  readonly #replays = new Map<string, TriggerReplay>();
  readonly #matcherValidity = new Map<string, boolean>();
  /** During `trackReads`, one predicate per read that an added call can change. It is true while none has. */
  #readChecks: (() => boolean)[] | undefined;

  /** `calls` must be no older than those added before. */
  add(calls: readonly CallActivity[]): this {
    for (const call of calls.toSorted(compareByTime)) {
      const entry = { call, normalizedInput: normalizeForPrefilter(call.input) };
      for (const project of new Set([call.project, GLOBAL_PROJECT])) appendToGroup(this.#projects, project, entry);
      const nextIndex = appendToGroup(this.#sessions, call.session, call);
      const failures = diagnoseCall(call);
      if (failures.length > 0) this.#nextCallIndexes.set(call, nextIndex);
      if (call.error && isGuardRefusal(call.error)) this.#guardRefusalRecords.add(call.record);
      for (const failure of failures) {
        const causeKey = this.#causeKeysByPattern.getOrInsertComputed(String(failure.mistake.value), () =>
          getCauseKey(failure),
        );
        const group = this.#failureGroups.getOrInsertComputed(causeKey, () => ({
          failures: [],
          failuresByProject: new Map(),
        }));
        // One call can print two wordings of one error.
        if (group.failures.at(-1)?.call === call) continue;
        group.failures.push(failure);
        appendToGroup(group.failuresByProject, call.project, failure);
      }
    }
    return this;
  }

  /** Runs `compute`, and records what it reads through `findFixAfter` and `iterateMatchingCalls`. */
  trackReads<T>(compute: () => T): TrackedResult<T> {
    const outerReadChecks = this.#readChecks;
    const readChecks: (() => boolean)[] = [];
    this.#readChecks = readChecks;
    const value = compute();
    this.#readChecks = outerReadChecks;
    return { value, isCurrent: () => readChecks.every((isUnchanged) => isUnchanged()) };
  }

  /** Returns the value of `result`, and makes a running `trackReads` depend on it. */
  readResult<T>(result: TrackedResult<T>): T {
    this.#readChecks?.push(result.isCurrent);
    return result.value;
  }

  listFailureGroups(): FailureGroup[] {
    return [...this.#failureGroups.values()];
  }

  /** The failures in `project`, or in all projects, that have the cause that `mistake` matches, in any wording. */
  listFailures(mistake: Matcher, project: string = GLOBAL_PROJECT): readonly CommandFailure[] {
    const patterns = this.#patternsByMistake.getOrInsertComputed(mistake, splitMistakeMatcher);
    const knownPattern = patterns.find((pattern) => this.#causeKeysByPattern.has(pattern)) ?? '';
    const group = this.#failureGroups.get(this.#causeKeysByPattern.get(knownPattern) ?? '');
    return (project === GLOBAL_PROJECT ? group?.failures : group?.failuresByProject.get(project)) ?? [];
  }

  isGuardRefusal(record: string): boolean {
    return this.#guardRefusalRecords.has(record);
  }

  /** The fix of `failure` among the next `FIX_WINDOW_CALLS` calls of its session. */
  findFixAfter(failure: CommandFailure): FailureFix | null {
    const { call } = failure;
    const nextIndex = this.#nextCallIndexes.get(call) ?? 0;
    const sessionCalls = this.#sessions.get(call.session) ?? [];
    const endIndex = Math.min(sessionCalls.length, nextIndex + FIX_WINDOW_CALLS);
    if (endIndex < nextIndex + FIX_WINDOW_CALLS) this.#readChecks?.push(() => sessionCalls.length === endIndex);
    const cached = this.#fixCache.get(failure);
    if (cached?.endIndex === endIndex) return cached.fix;
    const fix = findFailureFix(failure, sessionCalls.slice(nextIndex, endIndex));
    this.#fixCache.set(failure, { endIndex, fix });
    return fix;
  }

  isValidMatcher(matcher: Matcher): boolean {
    return this.#matcherValidity.getOrInsertComputed(JSON.stringify(matcher), () => validateMatcher(matcher) === null);
  }

  /** Lazily yields the calls of `project` that `trigger` matches, oldest first. */
  *iterateMatchingCalls(trigger: Matcher, project: string): Generator<CallActivity> {
    const replay = this.#replays.getOrInsertComputed(
      JSON.stringify([trigger, project]),
      () => new TriggerReplay(trigger, this.#projects.getOrInsert(project, [])),
    );
    let matchCount = 0;
    for (let call = replay.getMatch(0); call; call = replay.getMatch(++matchCount)) yield call;
    // A caller that stops earlier does not depend on later calls.
    this.#readChecks?.push(() => replay.getMatch(matchCount) === undefined);
  }
}

export function compareByTime(left: { at: string }, right: { at: string }): number {
  return left.at < right.at ? -1 : Number(left.at > right.at);
}

/** Returns the new length of the group at `key`. */
function appendToGroup<T>(groups: Map<string, T[]>, key: string, item: T): number {
  return groups.getOrInsertComputed(key, () => []).push(item);
}
