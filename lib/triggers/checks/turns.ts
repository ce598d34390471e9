// The transitions of the evaluator at turn boundaries. They need no parser, so hooks can load them alone.
import type { Check } from '../../domain/check.ts';
import type { RequiredLiterals } from '../prefilter.ts';
import { isApproval, toApprovedInstructions } from './approval.ts';
import type { CheckResult, CheckState } from './events.ts';
import { isCallRequested } from './request.ts';

export interface PreparedCheck {
  check: Check;
  callLiterals: RequiredLiterals;
  requiredLiterals: RequiredLiterals;
  isGuard?: true;
  /** Whether the check also applies to commands that run in other projects. */
  isGlobal?: true;
}

export function startTurn(prepared: PreparedCheck, state: CheckState, prompt: string): CheckState {
  const isRequested =
    !prepared.isGuard && ((state.isPlanned && isApproval(prompt)) || isCallRequested(prepared, prompt));
  return { ...endTurn(prepared.check, state).state, isRequested, ...(state.isPlanned && { isPlanned: false }) };
}

/** Whether the agent's last `message` asks for permission to make a forbidden call. An approval waives no requirement. */
export function isCallPlanned(prepared: PreparedCheck, message: string): boolean {
  return prepared.check.kind === 'forbid' && isCallRequested(prepared, toApprovedInstructions(message));
}

export function endTurn(check: Check, state: CheckState): CheckResult {
  if (check.kind !== 'require_after' || !(state.isDue || state.isMet)) return { state, verdict: null };
  const unmetVerdict = state.isRequested ? 'requested' : 'violated';
  const verdict = state.isMet ? 'satisfied' : unmetVerdict;
  return { state: { ...state, isDue: false, isMet: false }, verdict: state.isDue ? verdict : null };
}
