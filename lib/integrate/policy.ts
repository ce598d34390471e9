import type { Config } from '../domain/config.ts';
import type { DecisionStatus } from '../domain/decision.ts';
import type { Learning } from '../domain/learning.ts';
import type { Draft, Proposal } from '../domain/proposal.ts';
import { appliesToProject } from '../domain/scope.ts';
import { checkPreconditions } from '../proposals/applier.ts';
import type { StoreWriter } from '../learnings/transact.ts';
import { type Rejection, findRejection } from '../proposals/rejections.ts';
import { haveDifferentFacts } from '../text/facts.ts';
import { looksLikeInstruction } from '../text/neutralize.ts';
import { computeSimilarity } from '../text/similarity.ts';
import { type EligibilityResult, evaluateEligibility } from './eligibility.ts';
import { getProtectionReason } from './protection.ts';
import { isUserStatement } from '../proposals/statements.ts';

export interface IntegrationPolicy {
  config: Config;
  rejections: readonly Rejection[];
  replay: (draft: Draft) => { reason: string } | null;
}

const MIN_ALREADY_ENCODED_SIMILARITY = 0.9;

/** Runs the policy checks that depend on `proposal` alone, and not on its batch. */
export function checkProposal(
  { store, now }: Pick<StoreWriter, 'store' | 'now'>,
  proposal: Proposal,
  targets: Learning[],
  policy: IntegrationPolicy,
): EligibilityResult {
  const failure = checkPreconditions(store, proposal);
  if (failure && failure.reason !== 'target_busy') return createDenial('discarded', failure.reason);
  // The user's correction does not wait for the dwell of the text that it corrects.
  if (failure && !isUserStatement(proposal, targets)) return createDenial('deferred', failure.reason);
  if (findRejection(policy.rejections, proposal)) return createDenial('discarded', 'refused_before');
  const content = proposal.lesson?.content ?? '';
  if (looksLikeInstruction(content)) return createDenial('discarded', 'instruction_shaped');
  const protectionReason = getProtectionReason(proposal, targets);
  if (protectionReason) return createDenial('discarded', protectionReason);

  const peers =
    proposal.kind === 'add'
      ? store
          .listHeads()
          .filter(({ project, status }) => status === 'active' && appliesToProject(project, proposal.project))
      : targets;
  const similarities = peers.map((peer) => ({ peer, score: computeSimilarity(content, peer.content) }));
  const isDuplicate = similarities.some(
    ({ peer, score }) => score >= MIN_ALREADY_ENCODED_SIMILARITY && !haveDifferentFacts(content, peer.content),
  );
  if (proposal.kind === 'add' && isDuplicate) return createDenial('discarded', 'already_encoded');

  const novelty = 1 - similarities.reduce((highest, { score }) => Math.max(highest, score), 0);
  const result = evaluateEligibility(proposal, novelty, policy.config.optimistic_integration, now);
  const replayFailure = result.denial ? null : policy.replay(proposal);
  return replayFailure ? createDenial('unsupported', replayFailure.reason) : result;
}

function createDenial(status: DecisionStatus, reason: string): EligibilityResult {
  return { denial: { fate: status, reason }, eligibility: null };
}
