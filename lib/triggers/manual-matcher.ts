import type { Matcher } from '../domain/matcher.ts';
import { validateMatcher } from './matcher.ts';

/** `validateMatcher`, plus the input errors that make a typed `matcher` valid but unable to match what was meant. */
export function validateManualMatcher(matcher: Matcher): string | null {
  if (matcher.kind !== 'phrase_set' && /[\r\n]/.test(matcher.value.trim()))
    return 'it has several lines (expected one; for alternatives, use a regex such as `npm install|yarn add`)';
  if (matcher.kind === 'command_prefix' && /[\p{L}\p{N}]\*$/u.test(matcher.value.trim()))
    return 'a command prefix has no wildcards (remove the final `*`: any arguments may follow a prefix)';
  return validateMatcher(matcher);
}
