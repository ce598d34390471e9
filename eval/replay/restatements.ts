import type { Environment } from '../../lib/base/environment.ts';
import { openStore } from '../../lib/learnings/store.ts';
import type { LabeledLesson } from '../lessons/trial.ts';
import type { HookInvocation } from './history.ts';

const DELIVERED_ID_PATTERN = /^- \[([^\]]+)\]/gm;

export interface Restatement {
  lesson: string;
  turn: string;
  at: string;
  minutes_since_first_statement: number;
  /** False if every earlier statement is in the same session. */
  crosses_sessions: boolean;
  /**
   * What had become of the learnings that quote an earlier statement. `delivered`: one was in the session's context
   * before this turn. `delivered_with_prompt`: one arrived with this turn, too late to prevent it.
   */
  outcome: 'delivered' | 'delivered_with_prompt' | 'stored' | 'not_learned';
  learned_as: string[];
}

/** Tracks the learnings in each session's context, and classifies each turn that states a labeled lesson again. */
export class RestatementTracker {
  readonly restatements: Restatement[] = [];
  /** A fork repeats the turns of its original, which count once. */
  readonly turns = new Map<string, Pick<HookInvocation, 'session' | 'timeMs'>>();
  readonly #lessons: readonly LabeledLesson[];
  readonly #deliveredIdsBySession = new Map<string, Set<string>>();

  constructor(lessons: readonly LabeledLesson[]) {
    this.#lessons = lessons;
  }

  /** `output` is the context that the hook added for `invocation`. */
  recordInvocation(environment: Environment, invocation: HookInvocation, output: string): void {
    const { session, timeMs, turn, payload } = invocation;
    // A start after compaction empties the context.
    if (payload.hook_event_name === 'SessionStart') this.#deliveredIdsBySession.delete(session);
    const earlierIds = this.#deliveredIdsBySession.get(session) ?? new Set();
    const newIds = new Set(output.matchAll(DELIVERED_ID_PATTERN).map(([, id = '']) => id));
    this.#deliveredIdsBySession.set(session, earlierIds.union(newIds));
    if (!turn || this.turns.has(turn)) return;

    for (const lesson of this.#lessons.filter(({ uuids }) => uuids.includes(turn))) {
      const statements = lesson.uuids.flatMap((uuid) => this.turns.get(uuid) ?? []);
      if (statements.length === 0) continue;
      const isEarlierStatement = (record: string): boolean => lesson.uuids.includes(record) && this.turns.has(record);
      const learnings = openStore(environment)
        .listHeads()
        .filter(({ evidence }) => evidence.some(({ record }) => isEarlierStatement(record)));
      const ids = new Set(learnings.map(({ id }) => id));
      this.restatements.push({
        lesson: lesson.id,
        turn,
        at: new Date(timeMs).toISOString(),
        minutes_since_first_statement: Math.round((timeMs - Math.min(...statements.map((s) => s.timeMs))) / 60_000),
        crosses_sessions: statements.some((statement) => statement.session !== session),
        outcome: classifyOutcome(ids, earlierIds, newIds),
        learned_as: learnings.map(({ content }) => content),
      });
    }
    this.turns.set(turn, { session, timeMs });
  }
}

function classifyOutcome(
  learningIds: ReadonlySet<string>,
  earlierIds: ReadonlySet<string>,
  newIds: ReadonlySet<string>,
): Restatement['outcome'] {
  if (!learningIds.isDisjointFrom(earlierIds)) return 'delivered';
  if (!learningIds.isDisjointFrom(newIds)) return 'delivered_with_prompt';
  return learningIds.size > 0 ? 'stored' : 'not_learned';
}
