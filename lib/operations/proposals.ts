import { formatUtcDay } from '../base/clock.ts';
import { DreamError } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { createBatchId } from '../domain/batch.ts';
import type { Context } from '../domain/context.ts';
import { type Proposal, toProposalTarget } from '../domain/proposal.ts';
import { appliesToProject } from '../domain/scope.ts';
import { normalizeContent } from '../text/normalize-content.ts';
import type { Transaction } from '../domain/transaction.ts';
import { applyProposal, checkPreconditions } from '../proposals/applier.ts';
import { attachCheck } from '../proposals/attach-check.ts';
import { recordNegativeDecision } from '../proposals/decisions.ts';
import { runTransaction } from '../learnings/transact.ts';
import { readProposals } from '../proposals/storage.ts';
import type { Store } from '../learnings/store.ts';
import { sanitizeText } from '../text/redact.ts';
import { transactAndSyncHooks } from './guard.ts';
import { findByIdPrefix } from '../learnings/find-by-id.ts';

/** A user's decision bypasses the policy checks and the activation delay, so it also applies deferred proposals. */
export function applyProposalAsUser(context: Context, idPrefix: string): Transaction {
  return transactAndSyncHooks(context, (writer) => {
    const proposal = findPendingProposal(context.home, writer.store, idPrefix);
    const preconditionFailure = checkPreconditions(writer.store, proposal);
    if (preconditionFailure) {
      throw new DreamError(
        preconditionFailure.reason,
        `Not applied. ${preconditionFailure.message}`,
        `Close it with \`dream reject ${proposal.id}\`.`,
      );
    }
    return applyProposal(writer, convertDuplicateToVerify(writer.store, proposal), {
      actor: 'person',
      batch: createBatchId(formatUtcDay(writer.now), [proposal.id]),
    });
  });
}

export function rejectProposalAsUser(
  context: Pick<Context, 'home' | 'now'>,
  idPrefix: string,
  note?: string,
): Transaction {
  return runTransaction(context, (writer) => {
    const proposal = findPendingProposal(context.home, writer.store, idPrefix);
    const decision = { fate: 'rejected', reason: 'by_person' } as const;
    return recordNegativeDecision(writer, proposal, decision, { actor: 'person', note: note && sanitizeText(note) });
  });
}

/** An `add` whose content an active learning already has becomes a `verify` of that learning, or adds its check. */
function convertDuplicateToVerify(store: Store, proposal: Proposal): Proposal {
  if (proposal.kind !== 'add' || !proposal.lesson) return proposal;
  const proposedContent = normalizeContent(proposal.lesson.content);
  const duplicate = store
    .listHeads()
    .find(
      ({ status, project, content }) =>
        status === 'active' &&
        appliesToProject(project, proposal.project) &&
        normalizeContent(content) === proposedContent,
    );
  if (!duplicate) return proposal;
  const verify = { ...proposal, kind: 'verify' as const, targets: [toProposalTarget(duplicate)], lesson: null };
  // The user accepts an audit's proposal for its check, which a verify would drop.
  return attachCheck(proposal, duplicate, proposal.lesson.check) ?? (proposal.producer === 'audit' ? proposal : verify);
}

function findPendingProposal(home: HomePaths, store: Store, idPrefix: string): Proposal {
  const proposals = readProposals(home);
  const proposal = findByIdPrefix(proposals, idPrefix, 'proposal', 'dream proposals --all');
  const status = store.getDecision(proposal.id)?.fate;
  if (status === 'applied' || status === 'rejected') {
    throw new DreamError(
      'already_decided',
      `Proposal ${proposal.id} was ${status} already.`,
      '`dream history` shows when.',
    );
  }
  // A deferred proposal is proposed again under a new id, which may have been applied meanwhile.
  const isReplacement = (other: Proposal): boolean =>
    other.replaces.includes(proposal.id) ||
    (store.getDecision(other.id)?.fate === 'applied' &&
      other.day > proposal.day &&
      proposal.lesson !== null &&
      other.project === proposal.project &&
      other.lesson?.content === proposal.lesson.content);
  const replacement = proposals.findLast(isReplacement);
  if (replacement) {
    throw new DreamError(
      'already_decided',
      `Proposal ${proposal.id} was replaced by ${replacement.id}.`,
      '`dream proposals --all` shows it.',
    );
  }
  return proposal;
}
