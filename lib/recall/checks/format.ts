import type { Check } from '../../domain/check.ts';
import { describeCheck } from '../../triggers/checks/describe.ts';
import { escapeFrameText } from '../frame.ts';
import type { IndexedLearning } from '../recall-index.ts';

/** The rule, the user's words, and what would satisfy `check`. A guard has no `check` to describe. */
export function formatViolation({ line, quote }: IndexedLearning, check: Check | null): string {
  return [
    line,
    ...(quote ? [`  The user said: ${quote}`] : []),
    ...(check ? [`  To comply: ${escapeFrameText(describeCheck(check))}`] : []),
  ].join('\n');
}
