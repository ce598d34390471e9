import { endTurn } from '../../triggers/checks/turns.ts';
import { countOutputBytes, frameLearnings, MAX_OUTPUT_BYTES, selectWithinBudget } from '../frame.ts';
import { formatViolation } from './format.ts';
import { type CheckSession, findLearningOfCheck } from './session.ts';
import type { StateUpdates } from './state.ts';

const MAX_REQUESTS = 5;
const INTRODUCTION =
  'The work of this turn may be incomplete: see the following. Complete it, or say why it does not apply here. You will not be asked again.';

/** Ends the turn of each `require_after` check. Returns the request to continue, unless this turn has had one. */
export function finishTurn(canContinue: boolean, { index, openState, logAction }: CheckSession): string | undefined {
  const store = openState();
  const mayAsk = canContinue && !store.listStates().some(({ isAsked }) => isAsked);
  const updates: StateUpdates = {};
  const violations = index.checks.flatMap((indexed) => {
    const previous = store.getState(indexed.stateKey);
    const { state, verdict } = endTurn(indexed.check, previous);
    updates[indexed.stateKey] = { ...state, isAsked: false };
    const learning = verdict === 'violated' && findLearningOfCheck(index, indexed);
    if (!learning) return [];
    if (previous.isAsked) logAction({ learning: learning.id, action: 'override' });
    return { learning, stateKey: indexed.stateKey, line: formatViolation(learning, indexed.check) };
  });
  const maxBytes = MAX_OUTPUT_BYTES - countOutputBytes(frameLearnings(INTRODUCTION, []));
  const requests = mayAsk ? selectWithinBudget(violations, MAX_REQUESTS, maxBytes) : [];
  // These stay due, so that the next end of the turn shows whether the agent complied.
  for (const { stateKey } of requests) updates[stateKey] = { isAsked: true };
  // A request that cannot be recorded could repeat without end.
  if (!store.update(updates) || requests.length === 0) return undefined;
  for (const { learning } of requests) logAction({ learning: learning.id, action: 'request' });
  return frameLearnings(INTRODUCTION, requests);
}
