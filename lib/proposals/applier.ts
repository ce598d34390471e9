import type { Eligibility } from '../domain/decision.ts';
import { isCheckEnforced } from '../domain/enforcement.ts';
import type { Learning } from '../domain/learning.ts';
import {
  type Draft,
  isEnforcementChange,
  type LearningContent,
  type Proposal,
  requiresReview,
  toProposalTarget,
  getCreatedLearningId,
} from '../domain/proposal.ts';
import { hasUserAuthoredQuote, mergeQuotes } from '../domain/quote.ts';
import type { Change, TransactionInput, Transaction } from '../domain/transaction.ts';
import type { StoreWriter } from '../learnings/transact.ts';
import type { Store } from '../learnings/store.ts';
import { inheritCheck } from './inherit-check.ts';

// A producer's confidence in a change must not rank the result above a manually added learning.
const MAX_PROPOSED_CONFIDENCE = 8;

export interface PreconditionFailure {
  reason: 'target_gone' | 'target_changed' | 'target_busy' | 'invalid';
  message: string;
}

export interface ApplyOptions {
  actor: TransactionInput['actor'];
  batch: string;
  /** End of the activation delay. If omitted, the change takes effect immediately. */
  effectiveAt?: string | undefined;
  eligibility?: Eligibility | null;
}

/** Returns the reason that `draft` cannot be applied to the current `store`, or null. */
export function checkPreconditions(store: Store, draft: Draft): PreconditionFailure | null {
  if (!isWellFormed(draft))
    return {
      reason: 'invalid',
      message: `Expected a valid ${draft.kind} proposal, got ${draft.targets.length} target(s) and ${draft.lesson ? 'new' : 'no'} content.`,
    };
  for (const { id, content_hash } of draft.targets) {
    const latestVersion = store.listVersions(id).at(-1);
    if (latestVersion?.learning.status !== 'active')
      return {
        reason: 'target_gone',
        message: `Expected learning ${id} to be active, but it is ${latestVersion?.learning.status ?? 'missing'}.`,
      };
    if (toProposalTarget(latestVersion.learning).content_hash !== content_hash) {
      return { reason: 'target_changed', message: `Learning ${id} was edited after this was proposed.` };
    }
    if (isEnforcementChange(draft.kind) && !latestVersion.learning.check)
      return { reason: 'target_changed', message: `Expected learning ${id} to have a check, but it has none.` };
    if (
      isEnforcementChange(draft.kind) &&
      isCheckEnforced(latestVersion.learning, { enforcement: 'escalate' }) === (draft.kind === 'enforce')
    )
      return { reason: 'target_changed', message: `The check of learning ${id} was already ${draft.kind}d.` };
    if (draft.kind !== 'verify' && store.isPendingActivation(latestVersion.transaction)) {
      return {
        reason: 'target_busy',
        message: `Learning ${id} has a change that is pending activation until ${latestVersion.transaction.effective_at}.`,
      };
    }
  }
  return null;
}

/** Applies a proposal of any producer. The caller must call `checkPreconditions` first. */
export function applyProposal(writer: StoreWriter, proposal: Proposal, options: ApplyOptions): Transaction {
  const targets = proposal.targets.flatMap(({ id }) => writer.store.listVersions(id).slice(-1));
  // A verify copies the latest version, so it must not activate a pending change early.
  const activationTimes = targets.flatMap(({ transaction }) =>
    proposal.kind === 'verify' && writer.store.isPendingActivation(transaction) ? [transaction.effective_at] : [],
  );
  const learnings = targets.map((version) => version.learning);
  return writer.record({
    actor: options.actor,
    op: proposal.kind,
    effective_at: options.effectiveAt ?? activationTimes[0],
    run: proposal.run,
    batch: options.batch,
    decision: { proposal: proposal.id, fate: 'applied', reason: null, eligibility: options.eligibility ?? null },
    producer: proposal.producer,
    model: proposal.model ?? undefined,
    prompt_hash: proposal.prompt_hash ?? undefined,
    project: proposal.project,
    changes: computeChanges(proposal, learnings, writer.now),
    note: proposal.justification,
  });
}

/** Computes the changes that applying `proposal` to `targets` would record. */
export function computeChanges(proposal: Proposal, targets: readonly Learning[], now: Date): Change[] {
  const { kind, lesson: learningContent } = proposal;
  if (kind === 'verify' || kind === 'contradict' || kind === 'deprecate') {
    return targets.map((before) => {
      const after = applyVerdict(before, kind, now);
      return { id: before.id, before, after: kind === 'verify' ? appendEvidence(after, proposal) : after };
    });
  }
  if (isEnforcementChange(kind)) {
    const enforcedState = requiresReview(proposal) ? 'manual' : 'escalated';
    const check_status = { state: kind === 'demote' ? 'demoted' : enforcedState, since: now.toISOString() } as const;
    return targets.map((before) => ({ id: before.id, before, after: { ...before, check_status } }));
  }
  if (!learningContent) return [];
  const successor = createProposedLearning(proposal, learningContent, targets, now);
  const retired = targets.map(
    (before): Change => ({
      id: before.id,
      before,
      after: { ...before, status: 'superseded', superseded_by: successor.id },
    }),
  );
  return [{ id: successor.id, before: null, after: successor }, ...retired];
}

export function applyVerdict(learning: Learning, verdict: 'verify' | 'contradict' | 'deprecate', now: Date): Learning {
  if (verdict === 'verify') return { ...learning, uses: learning.uses + 1, last_verified: now.toISOString() };
  if (verdict === 'contradict') return { ...learning, contradictions: learning.contradictions + 1 };
  return { ...learning, status: 'deprecated' };
}

/** Creates a learning with defaults for everything that `fields` omits. */
export function createLearning(
  fields: Pick<Learning, 'id' | 'project' | 'type' | 'content' | 'source' | 'confidence'> & Partial<Learning>,
  now: Date,
): Learning {
  return {
    status: 'active',
    category: null,
    tags: [],
    trigger: null,
    mistake: null,
    guard: false,
    evidence: [],
    uses: 0,
    contradictions: 0,
    created_at: now.toISOString(),
    last_verified: now.toISOString(),
    supersedes: [],
    superseded_by: null,
    ...fields,
  };
}

function appendEvidence(learning: Learning, { evidence }: Proposal): Learning {
  return { ...learning, evidence: mergeQuotes(learning.evidence, evidence) };
}

function createProposedLearning(
  proposal: Proposal,
  learningContent: LearningContent,
  sources: readonly Learning[],
  now: Date,
): Learning {
  const isUserStated =
    proposal.producer === 'audit' ||
    hasUserAuthoredQuote(proposal.evidence) ||
    sources.some(({ source }) => source === 'user-stated');
  const defaultSource = proposal.producer === 'local' ? 'observed' : 'inferred';
  return createLearning(
    {
      id: getCreatedLearningId(proposal.id),
      project: proposal.project,
      type: learningContent.type,
      content: learningContent.content,
      category: learningContent.category ?? sources[0]?.category ?? null,
      trigger: learningContent.trigger,
      mistake: learningContent.mistake,
      source: isUserStated ? 'user-stated' : defaultSource,
      confidence: Math.max(
        Math.min(proposal.confidence, MAX_PROPOSED_CONFIDENCE),
        ...sources.map((source) => source.confidence),
      ),
      tags: [...new Set(sources.flatMap((source) => source.tags))].sort(),
      guard: learningContent.trigger !== null && sources.some((source) => source.guard),
      ...inheritCheck(learningContent, sources, proposal.producer),
      ...(proposal.producer === 'audit' && { check_status: { state: 'manual', since: now.toISOString() } }),
      evidence: mergeQuotes(...sources.map((source) => source.evidence), proposal.evidence),
      uses: Math.max(0, ...sources.map((source) => source.uses)),
      supersedes: sources.map((source) => source.id),
    },
    now,
  );
}

function isWellFormed({ kind, targets, lesson: learningContent }: Draft): boolean {
  if (new Set(targets.map((target) => target.id)).size !== targets.length) return false;
  if (kind === 'add') return targets.length === 0 && learningContent !== null;
  if (kind === 'merge') return targets.length >= 2 && learningContent !== null;
  return targets.length === 1 && (kind !== 'supersede' || learningContent !== null);
}
