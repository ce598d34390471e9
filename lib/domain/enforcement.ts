import type { Config } from './config.ts';
import type { Learning } from './learning.ts';

/** Whether hooks enforce the `check` of a live `learning`. Its `guard` is independent of both. */
export function isCheckEnforced(
  { check, check_status }: Pick<Learning, 'check' | 'check_status'>,
  { enforcement }: Pick<Config, 'enforcement'>,
): boolean {
  if (!check || enforcement === 'off') return false;
  return check_status?.state === 'manual' || check_status?.state === 'escalated';
}
