import { type DecaySettings, computeEffectiveConfidence, isLive } from '../domain/confidence.ts';
import type { Learning } from '../domain/learning.ts';
import { countSessions } from '../domain/quote.ts';
import type { Store } from './store.ts';

/** `faded` has too little confidence left to be delivered. `undone` was vetoed or reverted. */
export type LearningState = 'live' | 'dwelling' | 'faded' | 'deprecated' | 'superseded' | 'undone';

/** A learning as listings show it. Only `dream why` shows its `evidence`. */
export interface LearningSummary extends Omit<Learning, 'evidence'> {
  state: LearningState;
  effective_confidence: number;
  sessions: number;
  /** Contents that other machines wrote concurrently with `content`. `dream edit` resolves the conflict. */
  rival_wordings: string[];
}

/** The latest version of every learning in the journal, oldest first. */
export function listAllLearnings(store: Store): Learning[] {
  const learningsById = new Map<string, Learning>();
  for (const { body } of store.transactions) {
    for (const { id, after } of body?.changes ?? []) {
      if (after) learningsById.set(id, store.getVisible(id) ?? store.getHead(id) ?? after);
    }
  }
  return [...learningsById.values()];
}

export function summarizeLearning(
  learning: Learning,
  store: Store,
  settings: DecaySettings,
  now: Date,
): LearningSummary {
  // Field by field: copying all but one with a rest pattern takes a tenth of `dream list` on a large store.
  const { id, project, type, content, source, status, confidence, category, tags, trigger, mistake, guard } = learning;
  const { evidence, uses, contradictions, created_at, last_verified, supersedes, superseded_by } = learning;
  return {
    id,
    project,
    type,
    content,
    source,
    status,
    confidence,
    category,
    tags,
    trigger,
    mistake,
    guard,
    ...(learning.check && { check: learning.check }),
    ...(learning.check_status && { check_status: learning.check_status }),
    uses,
    contradictions,
    created_at,
    last_verified,
    supersedes,
    superseded_by,
    state: getLearningState(learning, store, settings, now),
    effective_confidence: Math.round(computeEffectiveConfidence(learning, settings, now) * 10) / 10,
    sessions: countSessions(evidence),
    rival_wordings: store.listConflictingContents(learning.id),
  };
}

function getLearningState(learning: Learning, store: Store, settings: DecaySettings, now: Date): LearningState {
  if (!store.getHead(learning.id)) return 'undone';
  if (!store.getVisible(learning.id)) return 'dwelling';
  if (learning.status !== 'active') return learning.status;
  return isLive(learning, settings, now) ? 'live' : 'faded';
}
