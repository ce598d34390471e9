import type { StepContext } from '../domain/context.ts';
import type { Proposal } from '../domain/proposal.ts';
import { countSessions, hasUserAuthoredQuote } from '../domain/quote.ts';
import type { Store } from '../learnings/store.ts';
import { ChangeQuota } from './caps.ts';

/**
 * Selects the `deferred` proposals that fit the day's remaining quota, in priority order. A retry of any other would
 * only store a copy and defer it again.
 */
export function selectRetries(
  { config, day, now }: Pick<StepContext, 'config' | 'day' | 'now'>,
  store: Store,
  deferred: readonly Proposal[],
): Proposal[] {
  const quotas = new Map<string, ChangeQuota>();
  const createQuota = (project: string): ChangeQuota =>
    new ChangeQuota(store, project, day, config.optimistic_integration);
  return deferred.toSorted(compareByPriority).filter((proposal) => {
    const targets = proposal.targets.flatMap(({ id }) => store.getHead(id) ?? []);
    return quotas.getOrInsertComputed(proposal.project, createQuota).consumeProposal(proposal, targets, now()) === null;
  });
}

/** Omits each of `proposals`, which are oldest first, that a later one repeats or `replaces`. */
export function filterLatestCopies(proposals: readonly Proposal[]): Proposal[] {
  const replacedIds = new Set(proposals.flatMap(({ replaces }) => replaces));
  const latestByChange = new Map(
    proposals.map((proposal) => {
      const { project, kind, targets, lesson } = proposal;
      return [JSON.stringify([project, kind, targets.map(({ id }) => id), lesson?.content]), proposal];
    }),
  );
  const latestCopies = new Set(latestByChange.values());
  return proposals.filter((proposal) => latestCopies.has(proposal) && !replacedIds.has(proposal.id));
}

export function compareByPriority(left: Proposal, right: Proposal): number {
  return computePriority(right) - computePriority(left) || left.id.localeCompare(right.id);
}

function computePriority({ confidence, evidence }: Proposal): number {
  return confidence + Math.log2(1 + countSessions(evidence)) + (hasUserAuthoredQuote(evidence) ? 1 : 0);
}
