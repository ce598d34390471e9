import { isDeepStrictEqual } from 'node:util';
import type { Check } from '../../domain/check.ts';
import { validateManualMatcher } from '../manual-matcher.ts';

/** Returns the reason why `check` cannot be used, or null if it is valid. */
export function validateCheck(check: Check): string | null {
  const matchers = { call: check.call, ...(check.kind !== 'forbid' && { required: check.required }) };
  for (const [name, matcher] of Object.entries(matchers)) {
    const problem = validateManualMatcher(matcher);
    if (problem) return `its "${name}" is invalid, because ${problem}`;
  }
  if (isDeepStrictEqual(matchers.call, matchers.required)) return 'its "call" and "required" are the same matcher';
  if (/[\s*?[~^:\\]/.test(check.branch ?? ''))
    return `its "branch" must be the name of one branch, got ${JSON.stringify(check.branch)}`;
  return null;
}
