import { formatUtcDay } from '../base/clock.ts';
import { DreamError } from '../base/errors.ts';
import { createBatchId } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import type { ConsolidationProposal } from '../domain/consolidation.ts';
import { applyProposal, checkPreconditions } from '../proposals/applier.ts';
import { recordNegativeDecision } from '../proposals/decisions.ts';
import { readDiff, resolveConsolidationId } from './storage.ts';
import { runTransaction, type StoreWriter } from '../learnings/transact.ts';
import { createStatusResolver } from './view.ts';
import { findByIdPrefix } from '../learnings/find-by-id.ts';

export interface ProposalSelection {
  /** Proposal ids or id prefixes. Defaults to all proposals that were not rejected. */
  apply?: readonly string[] | undefined;
  /** Proposal ids or id prefixes. A rejected proposal is never proposed again. */
  reject?: readonly string[] | undefined;
}

export interface ApplyResult {
  dream_id: string;
  /** The argument for `dream revert` that undoes only this call. */
  batch: string | null;
  applied_count: number;
  applied: string[];
  rejected: string[];
  /** Ids of selected proposals that were already decided. */
  skipped: string[];
  /** Set when nothing was applied because every selected proposal was already decided. */
  reason: 'idempotent' | null;
}

/** Applies `selection` atomically. A user's decision bypasses the policy checks and the activation delay. */
export function applyConsolidation(
  context: Pick<Context, 'home' | 'now'>,
  idPrefix: string,
  selection: ProposalSelection = {},
): ApplyResult {
  const dream_id = resolveConsolidationId(context.home, idPrefix);
  const { proposals } = readDiff(context.home, dream_id);
  const selected = selection.apply ? selectProposals(proposals, selection.apply, dream_id) : proposals;
  const toReject = new Set(selectProposals(proposals, selection.reject ?? [], dream_id));

  return runTransaction(context, (writer) => {
    const resolveStatus = createStatusResolver(writer.store);
    const isUndecided = (proposal: ConsolidationProposal): boolean =>
      /^(?:open|blocked)$/.test(resolveStatus(proposal).status);
    // Explicitly selecting a rejected proposal overrides the rejection.
    const shouldApply = (proposal: ConsolidationProposal): boolean =>
      isUndecided(proposal) || (selection.apply !== undefined && resolveStatus(proposal).status === 'rejected');
    const accepted = selected.filter((proposal) => !toReject.has(proposal));
    const toApply = accepted.filter(shouldApply);
    const skipped = accepted.filter((proposal) => !shouldApply(proposal));
    const rejected = [...toReject].filter(isUndecided);
    const batch = createBatchId(formatUtcDay(writer.now), listIds(toApply));
    for (const proposal of toApply) checkAndApplyProposal(writer, proposal, batch);
    for (const proposal of rejected)
      recordNegativeDecision(writer, proposal, { fate: 'rejected', reason: 'by_person' }, { actor: 'person' });
    return {
      dream_id,
      batch: toApply.length > 0 ? batch : null,
      applied_count: toApply.length,
      applied: listIds(toApply),
      rejected: listIds(rejected),
      skipped: listIds(skipped),
      reason: toApply.length === 0 && skipped.length > 0 ? 'idempotent' : null,
    };
  });
}

/** Returns the `proposals` whose id or id prefix is in `idPrefixes`, in their original order. */
export function selectProposals<T extends ConsolidationProposal>(
  proposals: readonly T[],
  idPrefixes: readonly string[],
  consolidationId: string,
): T[] {
  const proposalsById = new Map(proposals.map((proposal) => [proposal.id, proposal]));
  const listCommand = `dream consolidate review ${consolidationId}`;
  const selected = new Set(
    idPrefixes.map(
      (idPrefix) =>
        proposalsById.get(idPrefix) ?? findByIdPrefix(proposals, idPrefix, 'proposal of this dream', listCommand),
    ),
  );
  return proposals.filter((proposal) => selected.has(proposal));
}

function checkAndApplyProposal(writer: StoreWriter, proposal: ConsolidationProposal, batch: string): void {
  const failure = checkPreconditions(writer.store, proposal);
  if (failure) {
    throw new DreamError(
      'proposal_preconditions_failed',
      `Nothing was applied, because a precondition of proposal ${proposal.id} failed. ${failure.message}`,
      'Run `dream consolidate` for a new diff, or select the other proposals with --proposal-ids or --interactive.',
    );
  }
  applyProposal(writer, proposal, { actor: 'person', batch });
}

function listIds(proposals: readonly ConsolidationProposal[]): string[] {
  return proposals.map(({ id }) => id);
}
