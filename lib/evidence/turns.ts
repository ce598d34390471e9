import type { Activity, CallActivity, PromptActivity } from '../domain/activity.ts';
import { isGuardRefusal } from './guard-refusal.ts';

export interface ActivityTurn {
  prompts: PromptActivity[];
  /** Without the calls that Dreaming refused, which never ran. */
  calls: CallActivity[];
}

/** Returns the turns of each session, oldest first. The calls of subagents are merged in by time. */
export function groupSessionTurns(activity: Iterable<Activity>): ActivityTurn[][] {
  return Array.from(Map.groupBy(activity, ({ session }) => session).values(), (rows) =>
    splitTurns(rows.sort((left, right) => Number(left.at > right.at) - Number(left.at < right.at))),
  );
}

function splitTurns(rows: readonly Activity[]): ActivityTurn[] {
  const turns: ActivityTurn[] = [];
  let turn: ActivityTurn | undefined;
  for (const row of rows) {
    if (!turn || (row.kind === 'prompt' ? !row.mid_turn : row.starts_turn)) {
      turn = { prompts: [], calls: [] };
      turns.push(turn);
    }
    if (row.kind === 'prompt') turn.prompts.push(row);
    else if (!isGuardRefusal(row.error ?? '')) turn.calls.push(row);
  }
  return turns;
}
