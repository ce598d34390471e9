import type { Decision } from '../domain/decision.ts';
import type { Proposal } from '../domain/proposal.ts';
import type { TransactionInput, Transaction } from '../domain/transaction.ts';
import type { Store } from '../learnings/store.ts';
import type { StoreWriter } from '../learnings/transact.ts';

/** The status and reason of a proposal that was not applied. */
export type NegativeDecision = Pick<Decision, 'fate'> & { reason: string; eligibility?: Decision['eligibility'] };

export function recordNegativeDecision(
  writer: StoreWriter,
  proposal: Proposal,
  { fate, reason, eligibility = null }: NegativeDecision,
  metadata: Pick<TransactionInput, 'actor' | 'batch' | 'note'>,
): Transaction {
  return writer.record({
    ...metadata,
    op: 'decide',
    run: proposal.run,
    decision: { proposal: proposal.id, fate, reason, eligibility },
    project: proposal.project,
    rejected: fate === 'rejected' ? proposal : undefined,
  });
}

/** The current status of a decided proposal: `undone` if its change was vetoed or reverted. */
export function getDecisionStatus(store: Store, proposalId: string): Decision['fate'] | 'undone' | undefined {
  const transaction = store.getDecisionTransaction(proposalId);
  const status = transaction?.decision?.fate;
  return transaction && status === 'applied' && store.findInverse(transaction) ? 'undone' : status;
}
