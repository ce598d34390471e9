import type { HomePaths } from '../base/paths.ts';
import type { Activity, Session } from '../domain/activity.ts';
import type { Learning } from '../domain/learning.ts';
import type { TrialCounts } from '../domain/recurrence.ts';
import { readActivity } from '../evidence/activity.ts';
import { readUnanalyzedSessions } from '../evidence/queue.ts';
import { compileMistake, compileTrigger } from '../triggers/compile.ts';
import { predictsFailure } from './measurability.ts';
import { collectCheckObservations } from './observe-checks.ts';
import type { RecurrenceTrial } from './trials.ts';

/** The trials of one session, on one side of a comparison. */
export interface Observation extends TrialCounts {
  session: Session;
  exposed: boolean;
}

export function observeTrials(
  home: HomePaths,
  trials: readonly RecurrenceTrial[],
  now: Date,
): Map<RecurrenceTrial, Observation[]> {
  return new Map([
    ...collectObservations(
      trials.filter(({ basis }) => basis !== 'check'),
      () => readActivity(home),
      () => readUnanalyzedSessions(home),
    ),
    ...collectCheckObservations(home, trials, now),
  ]);
}

/**
 * Matches the mistakes of all `trials` in one pass over the activity. Only a model can recognize the restatement of a
 * rule that has no `mistake`, so unanalyzed sessions do not count as exposed to such a rule.
 */
export function collectObservations(
  trials: readonly RecurrenceTrial[],
  readRows: () => Iterable<Activity>,
  readUnanalyzedIds: () => ReadonlySet<string>,
): Map<RecurrenceTrial, Observation[]> {
  const needsModel = ({ learning }: RecurrenceTrial): boolean =>
    learning.source === 'user-stated' && learning.mistake === null;
  const unanalyzedSessions = trials.some(needsModel) ? readUnanalyzedIds() : new Set();
  const observers = trials.flatMap((trial) => {
    const matchesMistake = createMistakePredicate(trial.learning);
    const matchesTrigger = trial.learning.trigger ? compileTrigger(trial.learning.trigger) : () => true;
    const createObserver = (session: Session, exposed: boolean): TrialObserver => ({
      trial,
      matchesMistake,
      matchesTrigger,
      observation: { session, exposed, trials: Number(trial.basis === 'start'), violations: 0 },
    });
    const exposedSessions = trial.exposed.filter(({ id }) => !(needsModel(trial) && unanalyzedSessions.has(id)));
    return [
      ...trial.earlier.map((session) => createObserver(session, false)),
      ...exposedSessions.map((session) => createObserver(session, true)),
    ];
  });
  const observersBySession = Map.groupBy(observers, ({ observation }) => observation.session.id);
  for (const row of observers.length > 0 ? readRows() : []) {
    for (const { observation, matchesMistake, matchesTrigger } of observersBySession.get(row.session) ?? []) {
      // With the basis `prompt`, a session is a trial from the first prompt that matches the trigger.
      if (observation.trials > 0) observation.violations ||= Number(matchesMistake(row));
      else observation.trials = Number(row.kind === 'prompt' && matchesTrigger(row));
    }
  }
  const observersByTrial = Map.groupBy(observers, ({ trial }) => trial);
  return new Map(
    trials.map((trial) => [
      trial,
      (observersByTrial.get(trial) ?? []).map(({ observation }) => observation).filter(({ trials }) => trials > 0),
    ]),
  );
}

interface TrialObserver {
  trial: RecurrenceTrial;
  matchesMistake: (row: Activity) => boolean;
  matchesTrigger: (row: Activity) => boolean;
  observation: Observation;
}

/** Matches `mistake`, or without one a failed call that matches `trigger`. A user restatement always matches. */
function createMistakePredicate({ mistake, trigger, type, source, evidence }: Learning): (row: Activity) => boolean {
  const statementRecords = new Set(evidence.filter((quote) => quote.own_words).map((quote) => quote.record));
  const matchesMistake = mistake && compileMistake(mistake);
  const matchesTrigger = trigger && predictsFailure({ type, source }) ? compileTrigger(trigger) : null;
  return (row) =>
    statementRecords.has(row.record) ||
    (matchesMistake
      ? matchesMistake(row)
      : row.kind === 'call' && row.outcome === 'failed' && (matchesTrigger?.(row) ?? false));
}
