import { getHoursSince } from '../base/clock.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Check } from '../domain/check.ts';
import type { Learning } from '../domain/learning.ts';
import type { Proposal } from '../domain/proposal.ts';
import { readActivity, readSessions } from '../evidence/activity.ts';
import { type CheckReplay, replayChecks, type ReplaySummary } from '../evidence/check-replay.ts';
import type { Store } from '../learnings/store.ts';
import { getDeliveryScope, readBranchStates } from '../projects/branch-states.ts';

const OPEN_TURN_HOURS = 10 / 60;

export type CheckedLearning = Learning & { check: Check };

export function hasCheck(learning: Learning): learning is CheckedLearning {
  return learning.check !== undefined;
}

/**
 * Replays the check of each of `learnings` over the stored activity, within the scope in which it is delivered. A turn
 * is still open if its last call is recent and the session has no later record.
 */
export function replayLearnings(
  home: HomePaths,
  learnings: readonly CheckedLearning[],
  now: Date,
  { recentOnly }: { recentOnly?: boolean } = {},
): (CheckReplay & { learning: CheckedLearning })[] {
  if (learnings.length === 0) return [];
  const branchStates = readBranchStates(home);
  const lastRecordTimes = new Map(readSessions(home).map(({ id, last_at }) => [id, last_at]));
  const replays = replayChecks(
    learnings.map((learning) => ({ ...learning, scope: getDeliveryScope(learning, branchStates) })),
    readActivity(home, { recentOnly }),
    ({ session, at }) =>
      (lastRecordTimes.get(session) ?? '') <= at && Math.abs(getHoursSince(at, now)) < OPEN_TURN_HOURS,
  );
  return learnings.flatMap((learning, index) => (replays[index] ? { ...replays[index], learning } : []));
}

export interface ProposalReplay extends ReplaySummary {
  check: Check;
}

/** Replays the check that each of `proposals` would add or enforce. Keyed by proposal id. */
export function replayProposals(
  home: HomePaths,
  proposals: readonly Proposal[],
  store: Store,
): Map<string, ProposalReplay> {
  const subjects = proposals.flatMap(({ id, kind, project, lesson, targets, evidence }) => {
    const target = store.getHead(targets[0]?.id ?? '');
    const check = kind === 'enforce' ? target?.check : lesson?.check;
    return check ? { id, check, project, evidence: [...evidence, ...(target?.evidence ?? [])] } : [];
  });
  const replays = replayChecks(subjects, readActivity(home));
  return new Map(
    subjects.flatMap(({ id, check }, index) => (replays[index] ? [[id, { check, ...replays[index].summary }]] : [])),
  );
}
