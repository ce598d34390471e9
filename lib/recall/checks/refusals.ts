import type { PreparedCheck } from '../../triggers/checks/turns.ts';
import { mayMatch } from '../../triggers/prefilter.ts';
import type { DeliveredSet } from '../delivered-set.ts';
import { getPrefilterText } from '../match.ts';
import type { IndexedLearning } from '../recall-index.ts';
import type { SelectedLearning } from '../select.ts';
import { loadCallEvaluator, type ToolHookEvent } from './evaluate-call.ts';
import { formatViolation } from './format.ts';
import { type CheckSession, findLearningOfCheck } from './session.ts';
import type { SessionCheckState } from './state.ts';

// A matcher can also match correct calls, so a learning refuses a limited number of different calls in one epoch.
const MAX_REFUSALS = 3;
const CLAIM_PREFIX = 'refused:';

/** A guard has no `stateKey`: it is stateless, so its epoch lasts as long as the agent's context. */
interface Candidate extends PreparedCheck {
  learning: IndexedLearning;
  stateKey?: string;
}

export interface Refusal extends SelectedLearning {
  /** To be called if the refusal is sent. */
  record(): void;
}

/** Returns the reasons to refuse the call of `event`. A call that was refused before has none, and is an override. */
export async function findRefusals(
  event: ToolHookEvent,
  session: CheckSession,
  deliveredSet: DeliveredSet,
): Promise<Refusal[]> {
  const candidates = listCandidates(getPrefilterText(event.call), session);
  if (candidates.length === 0) return [];
  const getState = ({ stateKey }: Candidate): SessionCheckState =>
    stateKey ? session.openState().getState(stateKey) : {};
  const evaluate = await loadCallEvaluator(event);
  const violations = candidates.filter((candidate) => evaluate(candidate, getState(candidate)).verdict === 'violated');
  if (violations.length === 0) return [];

  const callHash = hashCall(event.call);
  const claims = [...deliveredSet.readKeys()].filter((key) => key.startsWith(CLAIM_PREFIX));
  const getClaimPrefix = (candidate: Candidate): string =>
    `${CLAIM_PREFIX}${candidate.learning.key}:${candidate.stateKey ?? 'guard'}:${getState(candidate).epoch ?? 0}:`;
  const recordAction = ({ learning, stateKey, isGuard }: Candidate, action: 'refusal' | 'override'): void => {
    session.logAction({ learning: learning.id, action, guard: isGuard });
    const state = action === 'refusal' ? { isRefused: true } : { isRefused: false, isOverridden: true };
    if (stateKey) session.openState().update({ [stateKey]: state });
  };

  const repeated = violations.filter((candidate) => claims.includes(getClaimPrefix(candidate) + callHash));
  for (const candidate of repeated) {
    // Further repetitions, such as retries after a network error, are the same override.
    const overrideKey = `overridden:${getClaimPrefix(candidate)}${callHash}`;
    if (deliveredSet.claim([overrideKey])?.has(overrideKey)) recordAction(candidate, 'override');
  }
  if (repeated.length > 0) return [];
  return violations
    .filter((candidate) => claims.filter((key) => key.startsWith(getClaimPrefix(candidate))).length < MAX_REFUSALS)
    .map((candidate) => ({
      learning: candidate.learning,
      line: formatViolation(candidate.learning, candidate.isGuard ? null : candidate.check),
      claim: getClaimPrefix(candidate) + callHash,
      record: () => recordAction(candidate, 'refusal'),
    }));
}

/** FNV-1a, because loading node:crypto takes a tenth of a hook's time. A collision only lets a call pass. */
function hashCall({ tool, input }: ToolHookEvent['call']): number {
  return Buffer.from(`${tool} ${input}`).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0;
}

function listCandidates(text: string, { index, openState }: CheckSession): Candidate[] {
  const checks = index.checks.flatMap((indexed): Candidate[] => {
    if (indexed.check.kind === 'require_after' || !mayMatch(indexed.callLiterals, text)) return [];
    const learning = findLearningOfCheck(index, indexed);
    return learning && !openState().isCorrupt ? [{ ...indexed, learning }] : [];
  });
  const guards = index.notes.flatMap((learning): Candidate[] => {
    if (!learning.guard || !learning.trigger || !mayMatch(learning.trigger.literals, text)) return [];
    const { matcher, literals } = learning.trigger;
    return [
      {
        learning,
        check: { kind: 'forbid', call: matcher },
        callLiterals: literals,
        requiredLiterals: [],
        isGuard: true,
      },
    ];
  });
  // The check of a learning is more precise than its trigger.
  return [...checks, ...guards.filter((guard) => !checks.some(({ learning }) => learning === guard.learning))];
}
