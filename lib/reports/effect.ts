import type { RecurrenceSummary } from '../recurrence/summary.ts';
import { formatCount, formatInteger } from '../text/display.ts';

/** The `headline` claims a change only if the 95% interval of `ratio` excludes 1. */
export function describeEffect({
  origin,
  learnings,
  observed,
  expected,
  ratio,
}: RecurrenceSummary): Record<'headline' | 'subject' | 'details', string> {
  const isSignificant = ratio !== null && (ratio.low > 1 || ratio.high < 1);
  const interval = ratio ? ` 95% interval: ${formatChange(ratio.high)} to ${formatChange(ratio.low)}.` : '';
  return {
    headline: isSignificant ? `${formatChange(ratio.value)} mistakes` : 'No clear change yet',
    subject: `with ${formatCount(learnings, origin === 'stated' ? 'stated rule' : 'dreamed learning')}`,
    details: `${formatInteger(observed)} seen, ${formatInteger(Math.round(expected))} expected.${interval}`,
  };
}

function formatChange(ratio: number): string {
  return `${Math.round(Math.abs(1 - ratio) * 100)}% ${ratio > 1 ? 'more' : 'fewer'}`;
}
