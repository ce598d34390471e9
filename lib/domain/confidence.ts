import { getDaysSince } from '../base/clock.ts';
import type { Config } from './config.ts';
import type { Learning } from './learning.ts';

const USE_BONUS = 0.25;
const MAX_USE_BONUS = 2;
const CONTRADICTION_PENALTY = 1.5;

export type DecaySettings = Pick<Config, 'half_life_days' | 'deprecate_threshold' | 'stale_days'>;
export type ConfidenceInputs = Pick<
  Learning,
  'source' | 'status' | 'confidence' | 'uses' | 'contradictions' | 'last_verified' | 'check_status'
>;

/** Confidence from 0 to 10 after uses, contradictions and the time since the last verification. */
export function computeEffectiveConfidence(learning: ConfidenceInputs, settings: DecaySettings, now: Date): number {
  if (learning.status !== 'active') return 0;
  const bonus = Math.min(USE_BONUS * learning.uses, MAX_USE_BONUS);
  const base = Math.min(10, Math.max(0, learning.confidence + bonus - CONTRADICTION_PENALTY * learning.contradictions));
  return base * 0.5 ** (getAgeDays(learning, now) / settings.half_life_days);
}

/** Whether `learning` is delivered to agents. */
export function isLive(learning: ConfidenceInputs, settings: DecaySettings, now: Date): boolean {
  return (
    learning.status === 'active' &&
    getAgeDays(learning, now) <= settings.stale_days &&
    computeEffectiveConfidence(learning, settings, now) >= settings.deprecate_threshold
  );
}

// A user does not repeat a rule that is followed, so a learning that they stated or enforced does not decay.
function getAgeDays(learning: ConfidenceInputs, now: Date): number {
  const isUserRule = learning.source === 'user-stated' || learning.check_status?.state === 'manual';
  return isUserRule ? 0 : Math.max(0, getDaysSince(learning.last_verified, now));
}
