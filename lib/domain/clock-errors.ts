import { DAY_MS, formatUtcDay, HOUR_MS } from '../base/clock.ts';
import type { Learning } from './learning.ts';
import type { Transaction } from './transaction.ts';

/** The clock's time at the start of a run, and the journal's highest `seq` at that moment. */
export interface ClockReading {
  at: string;
  seq: number;
}

/** A day on which the clock was wrong. */
export interface ClockError {
  /** The day that the clock reported. */
  day: string;
  /** The estimated true time minus the reported time. */
  offsetMs: number;
  correctedDay: string;
  /** Its transactions have `afterSeq < seq <= throughSeq`. */
  afterSeq: number;
  throughSeq: number;
}

const TOLERANCE_MS = 12 * HOUR_MS;

/**
 * The readings, given in the order taken, that are outside the longest chronological subsequence ending at `now`.
 * Each is estimated at a day after the previous valid reading, and no later than the next one.
 */
export function findClockErrors(readings: readonly ClockReading[], now: Date): ClockError[] {
  const times = [...readings.map(({ at }) => Date.parse(at)), now.getTime()];
  const validIndexes = findChronologicalIndexes(times);
  // If most readings contradict `now`, it is `now` that is wrong.
  if (validIndexes.size * 2 < times.length) return [];
  return readings.flatMap(({ at, seq }, index) => {
    if (validIndexes.has(index)) return [];
    const previousMs = times.findLast((_, other) => other < index && validIndexes.has(other)) ?? Infinity;
    const nextMs = times.find((_, other) => other > index && validIndexes.has(other)) ?? Infinity;
    const estimate = new Date(Math.min(previousMs + DAY_MS, nextMs));
    return {
      day: formatUtcDay(at),
      offsetMs: estimate.getTime() - Date.parse(at),
      correctedDay: formatUtcDay(estimate),
      afterSeq: seq,
      throughSeq: readings[index + 1]?.seq ?? Infinity,
    };
  });
}

/** The transactions, with the timestamps that a wrong clock wrote shifted to the estimated true time. */
export function correctTransactions(transactions: Transaction[], errors: readonly ClockError[]): Transaction[] {
  if (errors.length === 0) return transactions;
  return transactions.map((transaction) => {
    const { at, seq, effective_at, body } = transaction;
    const error = errors.find(
      ({ day, afterSeq, throughSeq }) => day === formatUtcDay(at) && afterSeq < seq && seq <= throughSeq,
    );
    if (!error) return transaction;
    const shiftTime = (time: string): string => new Date(Date.parse(time) + error.offsetMs).toISOString();
    const correctTime = (time: string): string => (formatUtcDay(time) === error.day ? shiftTime(time) : time);
    const correctLearning = (learning: Learning | null): Learning | null =>
      learning && {
        ...learning,
        created_at: correctTime(learning.created_at),
        last_verified: correctTime(learning.last_verified),
      };
    return {
      ...transaction,
      at: shiftTime(at),
      ...(effective_at && { effective_at: shiftTime(effective_at) }),
      body: body && {
        ...body,
        changes: body.changes.map(({ id, before, after }) => ({
          id,
          before: correctLearning(before),
          after: correctLearning(after),
        })),
      },
    };
  });
}

function findChronologicalIndexes(times: readonly number[]): Set<number> {
  interface Subsequence {
    index: number;
    timeMs: number;
    length: number;
    prefix: Subsequence | undefined;
  }
  const subsequences: Subsequence[] = [];
  for (const [index, timeMs] of times.entries()) {
    let prefix: Subsequence | undefined;
    for (const candidate of subsequences) {
      if (candidate.timeMs > timeMs + TOLERANCE_MS) continue;
      // Of two equally long prefixes, the later one implies the smaller gap between runs.
      if (!prefix || (candidate.length - prefix.length || candidate.timeMs - prefix.timeMs) > 0) prefix = candidate;
    }
    subsequences.push({ index, timeMs, length: (prefix?.length ?? 0) + 1, prefix });
  }
  const indexes = new Set<number>();
  for (let node = subsequences.at(-1); node; node = node.prefix) indexes.add(node.index);
  return indexes;
}
