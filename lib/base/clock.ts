import { DreamError } from './errors.ts';

export type Clock = () => Date;

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** The system clock, or a constant clock at `fixedTime` (the value of `DREAM_NOW`). */
export function createClock(fixedTime: string | undefined): Clock {
  if (!fixedTime) return () => new Date();
  const time = /^\d{4}-\d\d-\d\d/.test(fixedTime) ? Date.parse(fixedTime) : Number.NaN;
  if (Number.isNaN(time)) {
    throw new DreamError(
      'bad_clock',
      `Expected DREAM_NOW to be an ISO 8601 time, got "${fixedTime}".`,
      'Unset it, or use the form 2027-01-31T03:30:00Z.',
    );
  }
  return () => new Date(time);
}

/** Days are UTC days everywhere, so that no time zone or daylight saving change skips or repeats a day. */
export function formatUtcDay(time: Date | string): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** The day of `time` in this process's time zone, for input and display only. */
export function formatLocalDay(time: Date | string): string {
  const date = new Date(time);
  return formatUtcDay(new Date(date.getTime() - date.getTimezoneOffset() * 60_000));
}

export function getHoursSince(time: string, now: Date): number {
  return (now.getTime() - Date.parse(time)) / HOUR_MS;
}

export function getDaysSince(time: string, now: Date): number {
  return getHoursSince(time, now) / 24;
}
