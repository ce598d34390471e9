// One clock reading per day with a run. A run cannot tell a wrong clock from a real gap, but the next run can.
import { join } from 'node:path';
import * as z from 'zod';
import { DAY_MS, formatUtcDay, getDaysSince, getHoursSince } from '../base/clock.ts';
import { parseJson, writeJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import { type ClockError, type ClockReading, findClockErrors } from '../domain/clock-errors.ts';
import { timeSchema } from '../domain/primitives.ts';

const readingsSchema = z.array(z.object({ at: timeSchema, seq: z.int() }));
// More than the longest default retention period, in days.
const VALID_READING_COUNT = 200;
// Readings closer than this may belong to the same nightly run.
const MIN_CONFIRMATION_HOURS = 20;
const MAX_UNCONFIRMED_MS = 2 * DAY_MS;

/** The caller holds the run lock. `earlierRunTimes` are the initial readings of a home that has none. */
export function recordClockReading(
  home: HomePaths,
  now: Date,
  earlierRunTimes: readonly string[],
  readSeq: () => number,
): void {
  const stored = readClockReadings(home);
  if (stored.at(-1)?.at.startsWith(formatUtcDay(now))) return;
  const initial = earlierRunTimes
    .filter((at, index) => !earlierRunTimes[index - 1]?.startsWith(formatUtcDay(at)))
    .map((at) => ({ at, seq: 0 }));
  const readings = [...(stored.length > 0 ? stored : initial), { at: now.toISOString(), seq: readSeq() }];
  // Wrong readings stay, because the journal's timestamps are corrected on every read.
  const wrongDays = new Set(findClockErrors(readings, now).map(({ day }) => day));
  const isRetained = (_: ClockReading, index: number): boolean =>
    index >= readings.length - VALID_READING_COUNT ||
    readings.slice(Math.max(0, index - 2), index + 3).some((neighbor) => wrongDays.has(formatUtcDay(neighbor.at)));
  writeJson(getReadingsPath(home), readings.filter(isRetained));
}

export function readClockErrors(home: HomePaths, now: Date): ClockError[] {
  return findClockErrors(readClockReadings(home), now);
}

/** `now`, but at most two days after the previous run. Irreversible expiry uses it, so a gap counts from its second run. */
export function getConfirmedTime(home: HomePaths, now: Date): Date {
  const previous = readClockReadings(home).findLast(
    ({ at }) => formatUtcDay(at) !== formatUtcDay(now) && Math.abs(getHoursSince(at, now)) >= MIN_CONFIRMATION_HOURS,
  );
  return previous ? new Date(Math.min(now.getTime(), Date.parse(previous.at) + MAX_UNCONFIRMED_MS)) : now;
}

/** Returns a function that maps a timestamp or day written by a wrong clock to the estimated true day. */
export function createTimeCorrector(home: HomePaths, now: Date): (time: string) => string {
  // Once the clock reaches a day that it once reported too early, that day's timestamps are valid.
  const errors = readClockErrors(home, now).filter(({ day, offsetMs }) => offsetMs > 0 || day > formatUtcDay(now));
  return (time) => errors.find(({ day }) => time.startsWith(day))?.correctedDay ?? time;
}

/** Returns a function that gives the age in days of a timestamp or day, for deciding what expires. */
export function createAgeCalculator(home: HomePaths, now: Date): (time: string) => number {
  const confirmedTime = getConfirmedTime(home, now);
  const correctTime = createTimeCorrector(home, now);
  return (time) => getDaysSince(correctTime(time), confirmedTime);
}

// A corrupt file is rebuilt from the run records.
function readClockReadings(home: HomePaths): ClockReading[] {
  const parsed = parseJson(readText(getReadingsPath(home)) ?? '[]', readingsSchema);
  return parsed.ok ? parsed.value : [];
}

function getReadingsPath(home: HomePaths): string {
  return join(home.state, 'clock-readings.json');
}
