import { getDaysSince } from '../base/clock.ts';
import { type DecaySettings, computeEffectiveConfidence } from '../domain/confidence.ts';
import type { Learning } from '../domain/learning.ts';

const RECENT_DAYS = 14;

/**
 * Orders `learnings` for the budget. Four queues are interleaved round-robin, so that none starves: manually added
 * rules, user-stated rules, recent learnings, and the rest by confidence.
 */
export function rankLearnings<T extends Learning>(learnings: readonly T[], settings: DecaySettings, now: Date): T[] {
  const newest = learnings.toSorted((left, right) => Date.parse(right.created_at) - Date.parse(left.created_at));
  // A learning without a trigger is only certain to be delivered at session start.
  const byScore = newest
    .map((learning) => ({
      learning,
      score: computeEffectiveConfidence(learning, settings, now) + (learning.trigger ? 0 : 1),
    }))
    .sort((left, right) => right.score - left.score)
    .map(({ learning }) => learning);
  const userStated = byScore.filter(({ source }) => source === 'user-stated');
  return interleaveQueues([
    userStated.filter(({ evidence }) => evidence.length === 0),
    userStated.filter(({ evidence }) => evidence.length > 0),
    newest.filter(({ created_at }) => getDaysSince(created_at, now) <= RECENT_DAYS),
    byScore.filter(({ source }) => source !== 'user-stated'),
  ]);
}

function interleaveQueues<T>(queues: T[][]): T[] {
  const roundCount = Math.max(...queues.map((queue) => queue.length));
  const rounds = Array.from({ length: roundCount }, (_, round) =>
    queues.flatMap((queue) => queue.slice(round, round + 1)),
  );
  return [...new Set(rounds.flat())];
}
