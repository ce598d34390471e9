import type { Check } from '../../domain/check.ts';
import { compileCheck } from '../../triggers/checks/evaluate.ts';
import { validateCheck } from '../../triggers/checks/validate.ts';
import type { MatchedCall } from '../../triggers/compile.ts';
import type { CallHistory } from './call-history.ts';
import { LINE_START } from './command-pattern.ts';
import type { FailureKind } from './error-patterns/error-pattern.ts';
import type { Mistake } from './find-mistakes.ts';
import { evaluateTrigger } from './trigger.ts';

/** The same command works in another directory, or once a file exists. */
const STATE_DEPENDENT_KINDS = new Set<FailureKind>(['path', 'parent', 'directory', 'module', 'setup']);

/** A `forbid` check on the trigger of `mistake`, if that matches the failing form and never a form that worked. */
export function createForbidCheck(mistake: Mistake, history: CallHistory): Check | null {
  const { trigger, fix, failures } = mistake;
  if (!trigger || !fix || STATE_DEPENDENT_KINDS.has(failures[0].kind)) return null;
  // Such a trigger detects a missing `cd` or `source`, which an earlier call of the session may have run.
  if (String(trigger.value).includes(LINE_START)) return null;
  const check: Check = { kind: 'forbid', call: trigger };
  if (validateCheck(check) !== null) return null;
  const evaluateEvent = compileCheck(check);
  const isForbidden = (call: MatchedCall): boolean =>
    evaluateEvent({}, { kind: 'call', call, outcome: 'pending', getBranch: () => null }).verdict === 'violated';
  const fixes = [fix, ...failures.flatMap((failure) => history.findFixAfter(failure) ?? [])];
  if (fixes.some(({ text }) => isForbidden({ tool: 'Bash', input: text }))) return null;
  const { failedCalls, successfulCalls } = evaluateTrigger(trigger, mistake, history);
  return successfulCalls.length === 0 && failedCalls.some(isForbidden) ? check : null;
}
