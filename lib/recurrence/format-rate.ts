import { formatUtcDay } from '../base/clock.ts';
import { formatCount } from '../text/display.ts';
import type { RateInterval, RecurrenceRow } from './summary.ts';

/** For example `3 of 24 calls`. */
export function formatViolations({ violations, trials }: RateInterval, unit: RecurrenceRow['unit']): string {
  return trials === 0 ? `no ${unit}s to count` : `${violations} of ${formatCount(trials, unit)}`;
}

export function formatComparison({ verdict, since, before, after, unit }: RecurrenceRow): string {
  return `Verdict: ${verdict}. Mistakes since ${formatUtcDay(since)}: ${formatViolations(after, unit)}; before: ${formatViolations(before, unit)}.`;
}
