// Advances the state of the enforced checks at each prompt and after each call.
import { mayEdit } from '../../triggers/checks/edits.ts';
import { isCallPlanned, startTurn } from '../../triggers/checks/turns.ts';
import { mayMatch, normalizeForPrefilter } from '../../triggers/prefilter.ts';
import { isFramed } from '../frame.ts';
import { loadCallEvaluator, type ToolHookEvent } from './evaluate-call.ts';
import type { CheckSession } from './session.ts';
import type { SessionCheckState, StateUpdates } from './state.ts';

export function trackPrompt(text: string, { index, openState }: CheckSession): void {
  // Some agents receive a continuation as a prompt, which starts no new turn.
  if (index.checks.length === 0 || isFramed(text)) return;
  const store = openState();
  if (store.isCorrupt) store.reset();
  const updates: StateUpdates = {};
  for (const indexed of index.checks) {
    // After a loss of state, a requirement may have been met unseen.
    const state = store.isCorrupt
      ? { isMet: indexed.check.kind === 'require_before' }
      : store.getState(indexed.stateKey);
    const next = { ...startTurn(indexed, state, text), isAsked: false };
    // A refusal that the agent put to the user remains valid, so that the call passes if they insist.
    updates[indexed.stateKey] = store.getState(indexed.stateKey).isOverridden ? startEpoch(next) : next;
  }
  store.update(updates);
}

/** Records which forbidden calls the agent's `message` asks permission for, so that an approval exempts them. */
export function trackPlan(message: string, { index, openState }: CheckSession): void {
  const plannedChecks = index.checks.filter((indexed) => isCallPlanned(indexed, message));
  if (plannedChecks.length === 0 || openState().isCorrupt) return;
  openState().update(Object.fromEntries(plannedChecks.map(({ stateKey }) => [stateKey, { isPlanned: true }])));
}

export async function trackResult(event: ToolHookEvent, { index, openState }: CheckSession): Promise<void> {
  const text = normalizeForPrefilter(event.call.input);
  const isPossibleEdit = mayEdit(event.call);
  const affected = index.checks.filter(({ check, callLiterals, requiredLiterals, stateKey }) => {
    if (check.kind === 'forbid') return false;
    if (mayMatch(requiredLiterals, text) || mayMatch(callLiterals, text)) return true;
    return isPossibleEdit && check.kind === 'require_before' && openState().getState(stateKey).isMet;
  });
  // A file that a parallel hook has just created looks corrupt, so this update is written regardless.
  if (affected.length === 0) return;
  const evaluate = await loadCallEvaluator(event);
  const updates: StateUpdates = {};
  for (const indexed of affected) {
    const previous = openState().getState(indexed.stateKey);
    const { state, verdict } = evaluate(indexed, previous);
    const hasComplied = verdict === 'satisfied' && (previous.isRefused || previous.isOverridden);
    updates[indexed.stateKey] = hasComplied ? startEpoch(state) : state;
  }
  openState().update(updates);
}

function startEpoch(state: SessionCheckState): SessionCheckState {
  return { ...state, isRefused: false, isOverridden: false, epoch: (state.epoch ?? 0) + 1 };
}
