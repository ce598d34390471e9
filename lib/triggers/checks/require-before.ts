// The transitions of a `require_before` check at a call.
import { HIDDEN_FAILURE } from '../../text/hidden-failure.ts';
import type { ShellStep } from '../shell/steps.ts';
import { listSteps } from './call-steps.ts';
import { listEditedPaths } from './edits.ts';
import { type CheckCallEvent, type CheckResult, type CheckState, hasRun, type StaleKey } from './events.ts';

export interface MatchedSteps {
  calls: readonly ShellStep[];
  requirements: readonly ShellStep[];
}

const GIT_REJECTION =
  /^(?:error: (?:failed to push|src refspec)|fatal: .*(?:upstream|remote|unable to access)|nothing to commit|no changes added)/m;

/** A required command is valid in a checkout until a file there is edited, or until it fails there. */
export function evaluateRequiredCommand(
  previous: CheckState,
  { calls, requirements }: MatchedSteps,
  event: CheckCallEvent,
): CheckResult {
  const getStaleKey = (path: string | null): StaleKey => `stale:${event.getCheckout?.(path ?? '.') ?? ''}`;
  const state = { ...previous };
  const results: boolean[] = [];
  let validRequirements: ShellStep[] = [];
  for (const step of listSteps(event.call)) {
    if (calls.includes(step)) {
      const isValid = state.isMet && !state[getStaleKey(step.directory)];
      results.push(isValid || validRequirements.some((requirement) => step.prerequisites.has(requirement)));
    }
    if (requirements.includes(step)) validRequirements.push(step);
    else if (hasRun(event)) {
      const staleKeys = listEditedPaths(step).map(getStaleKey);
      for (const key of staleKeys) state[key] = true;
      validRequirements = validRequirements.filter(({ directory }) => !staleKeys.includes(getStaleKey(directory)));
    }
  }
  const last = validRequirements.at(-1);
  if (last && hasSucceeded(last, event)) {
    // A command can act on any checkout, as with `make -C`.
    for (const key of Object.keys(state).filter(isStaleKey)) state[key] = false;
    state.isMet = true;
  } else if (last) state[getStaleKey(last.directory)] = true;
  return { state, verdict: getVerdict(results) };
}

/** A change of a required path is valid until a call succeeds. */
export function evaluateRequiredPath(
  previous: CheckState,
  { calls, requirements }: MatchedSteps,
  event: CheckCallEvent,
): CheckResult {
  const results: boolean[] = [];
  let isMet = previous.isMet ?? false;
  for (const step of listSteps(event.call)) {
    if (calls.includes(step)) results.push(isMet || requirements.includes(step));
    if (requirements.includes(step)) isMet ||= hasRun(event);
    else if (event.outcome === 'ok' && calls.includes(step)) isMet = false;
  }
  return { state: { ...previous, isMet }, verdict: getVerdict(results) };
}

function hasSucceeded(step: ShellStep, { call, outcome }: CheckCallEvent): boolean {
  const dependents = listSteps(call).filter(({ prerequisites }) => prerequisites.has(step));
  const hasGitDependent = dependents.some(({ layers }) => layers.at(-1)?.argv[0] === 'git');
  if (hasGitDependent && GIT_REJECTION.test(call.error ?? '')) return true;
  // The agent reads the output of `make test | tail`, so a masked status counts unless the output reports a failure.
  const isStatusMasked = step.layers.some((layer) => layer.isStatusMasked);
  if (outcome === 'ok') return !isStatusMasked || !call.error;
  return isStatusMasked && dependents.length === 0 && !HIDDEN_FAILURE.test(call.error ?? '');
}

function isStaleKey(key: string): key is StaleKey {
  return key.startsWith('stale:');
}

/** `results` says for each matching step whether it was satisfied. */
function getVerdict(results: readonly boolean[]): CheckResult['verdict'] {
  if (results.length === 0) return null;
  return results.includes(false) ? 'violated' : 'satisfied';
}
