import type { HomePaths } from '../base/paths.ts';
import type { Session } from '../domain/activity.ts';
import type { Opportunity } from '../evidence/check-replay.ts';
import type { Observation } from './observe.ts';
import { hasCheck, replayLearnings } from './replay-learnings.ts';
import type { RecurrenceTrial } from './trials.ts';

/** Each opportunity is one trial, except a call that the user asked for. A session can be on both sides. */
export function collectCheckObservations(
  home: HomePaths,
  trials: readonly RecurrenceTrial[],
  now: Date,
): Map<RecurrenceTrial, Observation[]> {
  const replays = replayLearnings(home, trials.map(({ learning }) => learning).filter(hasCheck), now);
  const replaysById = new Map(replays.map((replay) => [replay.learning.id, replay]));
  return new Map(
    trials.flatMap((trial) => {
      const replay = replaysById.get(trial.learning.id);
      if (!replay) return [];
      const bySession = Map.groupBy(
        replay.opportunities.filter(({ verdict }) => verdict !== 'requested'),
        ({ call }) => call.session,
      );
      // A turn is on the side of its first call, whichever call violates the check.
      const getTime = ({ call, turn }: Opportunity): string =>
        (replay.summary.unit === 'turn' ? (turn.calls[0] ?? call) : call).at;
      const observeSession = (session: Session, exposed: boolean): Observation[] => {
        const exposureTime = trial.exposureTimes.get(session.id);
        const opportunities = (bySession.get(session.id) ?? []).filter(
          (opportunity) => exposed === (exposureTime !== undefined && getTime(opportunity) >= exposureTime),
        );
        const violations = opportunities.filter(({ verdict }) => verdict === 'violated').length;
        return opportunities.length > 0 ? [{ session, exposed, trials: opportunities.length, violations }] : [];
      };
      const observations = [
        ...trial.earlier.flatMap((session) => observeSession(session, false)),
        ...trial.exposed.flatMap((session) => observeSession(session, true)),
      ];
      return [[trial, observations] as const];
    }),
  );
}
