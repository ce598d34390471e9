import type { Learning } from '../domain/learning.ts';
import { countSessions } from '../domain/quote.ts';
import { getUnbiasedBaseline, type Measurement } from '../domain/recurrence.ts';

/**
 * Whether an occurrence of the learning's mistake can be detected. The absence of restatements means nothing for a
 * rule that the user has never restated.
 */
export function isMeasurable({ check, mistake, trigger, type, source, evidence }: Learning): boolean {
  if (check || mistake) return true;
  if (trigger && predictsFailure({ type, source })) return true;
  return source === 'user-stated' && countSessions(evidence.filter((quote) => quote.own_words)) > 1;
}

/** Whether a failed call that matches the trigger is the mistake. A failed push says nothing about a rule for pushes. */
export function predictsFailure({ type, source }: Pick<Learning, 'type' | 'source'>): boolean {
  return type === 'pitfall' || source === 'observed';
}

/** Without a check or a `mistake`, a count of zero on both sides says only that nothing was detected. */
export function hasCountableMistake(learning: Learning, measurement: Measurement | undefined): boolean {
  if (!isMeasurable(learning)) return false;
  if (learning.check || learning.mistake || !measurement) return true;
  return getUnbiasedBaseline(measurement).hits + measurement.exposed.hits > 0;
}
