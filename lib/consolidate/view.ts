import type { Context } from '../domain/context.ts';
import {
  countByKind,
  type ConsolidationProposal,
  type ConsolidationView,
  type ProposalStatus,
  type ConsolidationProposalView,
} from '../domain/consolidation.ts';
import { toProposalTarget } from '../domain/proposal.ts';
import { checkPreconditions } from '../proposals/applier.ts';
import { getDecisionStatus } from '../proposals/decisions.ts';
import { readDiff, readConsolidationRecords, resolveConsolidationId } from './storage.ts';
import { openStore, type Store } from '../learnings/store.ts';

/** Returns a consolidation's diff, with each proposal's targets and current status. */
export function getConsolidationView(context: Pick<Context, 'home' | 'now'>, idPrefix: string): ConsolidationView {
  const id = resolveConsolidationId(context.home, idPrefix);
  const diff = readDiff(context.home, id);
  const store = openStore(context);
  const resolveStatus = createStatusResolver(store);
  const proposals = diff.proposals.map(
    (proposal): ConsolidationProposalView => ({
      ...proposal,
      ...resolveStatus(proposal),
      before: proposal.targets.map(({ id: targetId, content_hash }) => {
        const version = store
          .listVersions(targetId)
          .findLast(({ learning }) => toProposalTarget(learning).content_hash === content_hash);
        return version?.learning ?? null;
      }),
      cited: proposal.cites.flatMap((citedId) => store.getHead(citedId) ?? []),
    }),
  );
  const applied_count_by_kind = countByKind(proposals.filter(({ status }) => status === 'applied'));
  const record = readConsolidationRecords(context.home).find(({ dream_id }) => dream_id === id) ?? null;
  return { ...diff, proposals, metrics: { ...diff.metrics, applied_count_by_kind }, receipt: record };
}

/** A proposal that the policy checks deferred or declined stays `open` for the user to decide. */
export function createStatusResolver(store: Store): (proposal: ConsolidationProposal) => ProposalStatus {
  const storedContentKeys = new Set(store.listHeads().map(({ project, content }) => `${project}\n${content}`));
  const isAlreadyApplied = ({ kind, project, lesson, targets, created_at }: ConsolidationProposal): boolean =>
    kind === 'add'
      ? storedContentKeys.has(`${project}\n${lesson?.content}`)
      : targets.every(({ id }) =>
          store
            .listVersions(id)
            .some(
              ({ transaction }) =>
                transaction.op === kind && transaction.producer === 'consolidate' && transaction.at > created_at,
            ),
        );
  return (proposal) => {
    const status = getDecisionStatus(store, proposal.id);
    if (status === 'applied' || status === 'undone') return { status, obstacle: null };
    // Another consolidation may have applied the same change under another id.
    if (isAlreadyApplied(proposal)) return { status: 'overtaken', obstacle: null };
    const failureMessage = checkPreconditions(store, proposal)?.message ?? null;
    if (status === 'rejected') return { status, obstacle: failureMessage };
    return { status: failureMessage ? 'blocked' : 'open', obstacle: failureMessage };
  };
}
