import { getDaysSince } from '../../base/clock.ts';
import type { Activity } from '../../domain/activity.ts';
import type { Learning } from '../../domain/learning.ts';
import { replayChecks } from '../../evidence/check-replay.ts';
import type { Store } from '../../learnings/store.ts';
import { compileAdherence } from '../adherence.ts';
import { type DetectedDraft, createDetectedDraft } from '../detector.ts';
import { type ConsolidationSnapshot, getContentChangeTime } from '../snapshot.ts';
import { detectStale, type StaleInputs } from './stale.ts';

const MIN_SESSIONS = 3;
// Each verify adds a journal line, and a learning that every session receives would otherwise get one per run.
const REPEAT_AFTER_DAYS = 30;

/**
 * Detects uncorrected learnings that at least `MIN_SESSIONS` sessions received and followed since their last
 * verification. Delivery alone is no evidence.
 */
export async function detectVerified(
  inputs: StaleInputs & Pick<ConsolidationSnapshot, 'deliveries' | 'calls' | 'rejections' | 'now'>,
): Promise<DetectedDraft[]> {
  const { learnings, deliveries, calls, prompts, rejections, store, now } = inputs;
  const learningDeliveries = deliveries.flatMap(({ at, session, learnings: ids }) =>
    ids.map((id) => ({ id, at, session })),
  );
  const deliveriesByLearning = Map.groupBy(learningDeliveries, ({ id }) => id);
  const rejectionsByLearning = Map.groupBy(
    rejections.filter(({ kind }) => kind === 'verify'),
    ({ targets }) => targets[0],
  );
  const activityBySession = Map.groupBy([...calls, ...prompts], ({ session }) => session);

  const candidates = learnings.flatMap((learning) => {
    const ownDeliveries = deliveriesByLearning.get(learning.id);
    if (!ownDeliveries || learning.contradictions > 0) return [];
    if (learning.uses > 0 && getDaysSince(learning.last_verified, now) < REPEAT_AFTER_DAYS) return [];
    const cutoffTimes = [
      getDeliveryCutoff(learning, store),
      ...(rejectionsByLearning.get(learning.id) ?? []).map(({ at }) => at),
    ];
    // A session counts once: one that had the learning before the last verification was counted then.
    const sessions = [...Map.groupBy(ownDeliveries, ({ session }) => session)]
      .filter(([, sessionDeliveries]) =>
        sessionDeliveries.every(({ at }) => cutoffTimes.every((cutoffTime) => at > cutoffTime)),
      )
      .map(([session]) => session);
    if (sessions.length < MIN_SESSIONS) return [];
    const { isFollowedBy, isViolatedBy } = compileAdherence(learning);
    const listActivity = (session: string): Activity[] => activityBySession.get(session) ?? [];
    if (sessions.some((session) => listActivity(session).some(isViolatedBy))) return [];
    if (isCheckViolated(learning, sessions.flatMap(listActivity))) return [];
    const followingSessions = sessions.filter((session) => listActivity(session).some(isFollowedBy));
    return followingSessions.length < MIN_SESSIONS ? [] : [{ learning, sessions: followingSessions }];
  });
  if (candidates.length === 0) return [];

  const staleIds = new Set((await detectStale(inputs)).map(({ targets }) => targets[0]?.id));
  return candidates
    .filter(({ learning }) => !staleIds.has(learning.id))
    .map(({ learning, sessions }) =>
      createDetectedDraft([learning], {
        kind: 'verify',
        confidence: 7,
        justification: `Followed in ${sessions.length} sessions that received it, and never corrected.`,
      }),
    );
}

function isCheckViolated({ check, project }: Learning, activity: readonly Activity[]): boolean {
  return (
    check !== undefined && replayChecks([{ check, project }], activity).some(({ summary }) => summary.violated > 0)
  );
}

/** Deliveries up to the returned time were already counted, or had different content. */
function getDeliveryCutoff(learning: Learning, store: Store): string {
  const contentChangeTime = getContentChangeTime(store, learning);
  const timestamps = [
    learning.uses > 0 ? learning.last_verified : '',
    contentChangeTime === learning.created_at ? '' : contentChangeTime,
  ];
  return timestamps.sort().at(-1) ?? '';
}
