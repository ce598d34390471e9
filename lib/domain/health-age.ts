import { getHoursSince } from '../base/clock.ts';
import type { Health } from './health.ts';
import type { Problem } from './run.ts';

const AGING_HOURS = 26;
const OVERDUE_HOURS = 36;
const MAX_DISPLAYED_HOURS = 72;
const AGE_CODES = ['success_aging', 'no_recent_success'];
const AGE_FIX = 'Run `dream-daily`, then check the scheduler with `dream schedule status`.';

/** `health` with its age-dependent reasons recomputed for `now`. Hooks call it, so it must not load zod. */
export function applyHealthAge(health: Health, now: Date): Health {
  const problems = [...health.reasons.filter(({ code }) => !AGE_CODES.includes(code)), ...findAgeProblems(health, now)];
  const reasons = ['red', 'yellow'].flatMap((severity) => problems.filter((reason) => reason.severity === severity));
  return { ...health, reasons, status: reasons[0]?.severity ?? 'green' };
}

function findAgeProblems({ last_success_at, generated_at }: Health, now: Date): Problem[] {
  const hours = Math.floor(getHoursSince(last_success_at ?? generated_at, now));
  const age = hours < MAX_DISPLAYED_HOURS ? `${hours} hours` : `${Math.floor(hours / 24)} days`;
  const message = last_success_at ? `The last good night was ${age} ago.` : 'No night has succeeded yet.';
  if (hours >= OVERDUE_HOURS) return [{ code: 'no_recent_success', severity: 'red', message, fix: AGE_FIX }];
  if (hours >= AGING_HOURS) return [{ code: 'success_aging', severity: 'yellow', message, fix: AGE_FIX }];
  return [];
}
