import { countBy } from '../../base/collections.ts';
import { createBatchId } from '../../domain/batch.ts';
import { createAgeCalculator } from '../../journal/clock-readings.ts';
import type { StepContext } from '../../domain/context.ts';
import { createSkippedOutcome, createSuccessOutcome } from '../../domain/outcome.ts';
import { type Proposal, requiresReview } from '../../domain/proposal.ts';
import type { Outcome } from '../../domain/run.ts';
import type { Store } from '../../learnings/store.ts';
import { checkPreconditions } from '../../proposals/applier.ts';
import { type NegativeDecision, recordNegativeDecision } from '../../proposals/decisions.ts';
import { runTransaction } from '../../learnings/transact.ts';
import { filterPending, readProposals } from '../../proposals/storage.ts';

export function executeStep(context: StepContext): Outcome {
  const settings = context.config.optimistic_integration;
  if (context.dryRun) return createSkippedOutcome('dry_run');
  // In the other modes a proposal stays pending until a user decides it.
  if (settings.enabled !== 'active') return createSkippedOutcome('not_active');
  return runTransaction(context, (writer) => {
    const getAgeDays = createAgeCalculator(context.home, writer.now);
    const findDecision = (proposal: Proposal): NegativeDecision | null => {
      if (requiresReview(proposal)) return findObsolescence(writer.store, proposal);
      const isExpired = getAgeDays(proposal.created_at) * 24 >= settings.pending_max_age_hours;
      return isExpired ? { fate: 'deferred', reason: 'expired' } : null;
    };
    const expired = filterPending(readProposals(context.home), writer.store).flatMap((proposal) => {
      const decision = findDecision(proposal);
      return decision ? { proposal, decision } : [];
    });
    const batch = createBatchId(
      context.day,
      expired.map(({ proposal }) => proposal.id),
    );
    for (const { proposal, decision } of expired)
      recordNegativeDecision(writer, proposal, decision, { actor: 'auto', batch });
    return createSuccessOutcome({ counts: countBy(expired, ({ decision }) => `dropped.${decision.reason}`) });
  });
}

/** A proposal that requires review has no maximum age. It is discarded once the user can no longer apply it. */
function findObsolescence(store: Store, proposal: Proposal): NegativeDecision | null {
  const reason = checkPreconditions(store, proposal)?.reason;
  return reason === 'target_gone' || reason === 'target_changed' ? { fate: 'discarded', reason } : null;
}
