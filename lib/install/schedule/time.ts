import { DreamError } from '../../base/errors.ts';

export const DEFAULT_TIME = '03:30';
// A run is due 20 hours after the last. A shorter window prevents a catch-up run after a successful scheduled one.
const CATCH_UP_HOURS = 18;

/** A time of day on the machine's clock. */
export interface TimeOfDay {
  hour: number;
  minute: number;
}

export function parseTime(text: string): TimeOfDay {
  const match = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text.trim());
  if (!match)
    throw new DreamError(
      'bad_time',
      `Expected --time to be a time of day in HH:MM format, got "${text}".`,
      'Use the 24-hour form, such as 03:30.',
    );
  return { hour: Number(match[1]), minute: Number(match[2]) };
}

export function formatTime({ hour, minute }: TimeOfDay): string {
  return [hour, minute].map((part) => String(part).padStart(2, '0')).join(':');
}

/** Returns the hours at which to check for a missed run. */
export function listCatchUpHours({ hour }: TimeOfDay): number[] {
  return Array.from({ length: CATCH_UP_HOURS }, (_, index) => (hour + index + 1) % 24);
}

export function buildCronExpressions(time: TimeOfDay): { nightly: string; catchUp: string } {
  const formatExpression = (hours: number[]): string => `${time.minute} ${hours.join(',')} * * *`;
  return { nightly: formatExpression([time.hour]), catchUp: formatExpression(listCatchUpHours(time)) };
}
