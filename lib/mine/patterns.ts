import type { CallActivity } from '../domain/activity.ts';
import { type Evidence, type Occurrence, toOccurrence } from '../domain/evidence.ts';
import { describeCall, getErrorSignature, isRoutineFailure } from './failures.ts';
import { createEvidence } from './mining-result.ts';

const MIN_SESSIONS = 2;
const MAX_OCCURRENCES = 10;
const MAX_PER_PROJECT = 8;

interface RepeatedFailure {
  first: CallActivity;
  /** The first occurrence in each session. */
  sessions: Map<string, Occurrence>;
}

/** Finds failures that repeat across sessions, including sessions that earlier runs mined. */
export class CrossSessionPatterns {
  readonly #patterns = new Map<string, RepeatedFailure>();

  add(call: CallActivity): void {
    if (call.error === null || call.outcome === 'refused' || isRoutineFailure(call)) return;
    const key = `${call.project}/${call.tool} ${getErrorSignature(call)}`;
    const { sessions } = this.#patterns.getOrInsertComputed(key, () => ({ first: call, sessions: new Map() }));
    if (!sessions.has(call.session)) sessions.set(call.session, toOccurrence(call));
  }

  /** Returns each project's patterns with the most sessions. They change slowly, and each is analyzed once. */
  listTopEvidence(): Evidence[] {
    const repeated = [...this.#patterns.values()].filter(({ sessions }) => sessions.size >= MIN_SESSIONS);
    repeated.sort((left, right) => right.sessions.size - left.sessions.size);
    return [...Map.groupBy(repeated, ({ first }) => first.project).values()].flatMap((group) =>
      group.slice(0, MAX_PER_PROJECT).map(toEvidence),
    );
  }
}

function toEvidence({ first, sessions }: RepeatedFailure): Evidence {
  const sightings = [...sessions.values()].slice(0, MAX_OCCURRENCES);
  const text = `The same error in several sessions. ${describeCall(first)}`;
  return { ...createEvidence('friction', sightings[0] ?? first, text, ''), project: first.project, sightings };
}
