import { getDaysSince } from '../base/clock.ts';
import type { Learning } from '../domain/learning.ts';
import { type Draft, type Proposal, type ProposalKind, toProposalTarget } from '../domain/proposal.ts';
import type { Measurement } from '../domain/recurrence.ts';
import type { Store } from '../learnings/store.ts';
import { formatComparison } from './format-rate.ts';
import { buildRecurrenceRow } from './summary.ts';

const REPEAT_AFTER_DAYS = 30;
// The change is computed, so its confidence exceeds every configurable minimum.
const MEASURED_CONFIDENCE = 10;

/** `working` periodically verifies `learning`. No verdict retires it: advice that is ignored may be correct. */
export function createVerdictDraft(
  learning: Learning,
  measurement: Measurement,
  previousProposals: readonly Proposal[],
  store: Store,
  now: Date,
): Draft | null {
  const { verdict, last_exposed_at } = measurement;
  if (verdict !== 'working') return null;
  const lastProposal = previousProposals.findLast(
    ({ kind, targets }) => kind === 'verify' && targets[0]?.id === learning.id,
  );
  const decisionStatus = lastProposal && store.getDecision(lastProposal.id)?.fate;
  if (
    lastProposal &&
    decisionStatus !== 'deferred' &&
    (!decisionStatus || Math.abs(getDaysSince(lastProposal.created_at, now)) < REPEAT_AFTER_DAYS)
  )
    return null;
  const lastVerification = store
    .listVersions(learning.id)
    .findLast(({ transaction: { producer, op } }) => producer === 'recurrence' && op === 'verify');
  if ((last_exposed_at ?? '') <= (lastVerification?.transaction.at ?? '')) return null;
  return createMeasuredDraft('verify', learning, formatComparison(buildRecurrenceRow(learning, measurement, now)));
}

export function createMeasuredDraft(kind: ProposalKind, learning: Learning, justification: string): Draft {
  return {
    kind,
    producer: 'recurrence',
    project: learning.project,
    targets: [toProposalTarget(learning)],
    lesson: null,
    confidence: MEASURED_CONFIDENCE,
    evidence: [],
    justification,
    model: null,
    prompt_hash: null,
  };
}
