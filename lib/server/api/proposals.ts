import { Hono } from 'hono';
import * as z from 'zod';
import { deduplicateBy } from '../../base/collections.ts';
import type { HomePaths } from '../../base/paths.ts';
import { readConsolidationRecords, tryReadDiff } from '../../consolidate/storage.ts';
import { getDecisionStatus } from '../../proposals/decisions.ts';
import type { ReplaySummary } from '../../evidence/check-replay.ts';
import { type CheckPreview, toCheckPreview } from '../../operations/check-preview.ts';
import { replayProposals } from '../../recurrence/replay-learnings.ts';
import type { DecisionStatus } from '../../domain/decision.ts';
import type { Learning } from '../../domain/learning.ts';
import { type Proposal, toProposalTarget } from '../../domain/proposal.ts';
import { countSessions } from '../../domain/quote.ts';
import { describeReasonCode } from '../../reports/reasons.ts';
import { applyProposalAsUser, rejectProposalAsUser } from '../../operations/proposals.ts';
import { checkPreconditions } from '../../proposals/applier.ts';
import { filterLatestCopies } from '../../proposals/retries.ts';
import { filterPending, readProposals } from '../../proposals/storage.ts';
import type { Store } from '../../learnings/store.ts';
import type { HomeReader } from '../reader.ts';
import { parseBody, emptySchema, paginateItems, pagingSchema, parseQuery, reasonSchema } from './request.ts';
import { type QuoteView, toQuoteView } from './views.ts';

const listSchema = pagingSchema.extend({ status: z.enum(['pending', 'held', 'decided']).default('pending') });
const DECISION_STATUSES: Record<'held' | 'decided', (DecisionStatus | undefined)[]> = {
  held: ['deferred', 'unsupported', 'discarded'],
  decided: ['applied', 'rejected'],
};

/** A proposal from a nightly run or a consolidation, with the data needed to review it. */
export interface ProposalView extends Omit<Proposal, 'evidence'> {
  status: string;
  /** Why the policy checks did not apply it. */
  reason: string | null;
  /** The message of the failed precondition, if any. */
  obstacle: string | null;
  /** The versions of its targets at the time it was proposed. */
  before: Pick<Learning, 'id' | 'content' | 'trigger' | 'mistake' | 'check'>[];
  /** The replay of the check that it adds or enforces. Null if there is none, or once it is decided. */
  replay: CheckPreview | null;
  sessions: number;
  quotes: QuoteView[];
}

export function createProposalRoutes(reader: HomeReader): Hono {
  return new Hono()
    .get('/', (httpContext) => {
      const { status, ...paging } = parseQuery(httpContext, listSchema);
      const store = reader.getStore();
      const proposals = listProposals(reader.environment.home, store, status);
      const page = paginateItems(proposals.reverse(), paging, (proposal) => proposal);
      const replays = replayProposals(reader.environment.home, status === 'decided' ? [] : page.items, store);
      const items = page.items.map((proposal) => toProposalView(proposal, store, replays.get(proposal.id)));
      return httpContext.json({ ...page, items });
    })
    .post('/:id/apply', async (httpContext) => {
      await parseBody(httpContext, emptySchema);
      return httpContext.json({
        transactions: [applyProposalAsUser(reader.openContext(), httpContext.req.param('id'))],
      });
    })
    .post('/:id/reject', async (httpContext) => {
      const { reason } = await parseBody(httpContext, reasonSchema);
      return httpContext.json({
        transactions: [rejectProposalAsUser(reader.openContext(), httpContext.req.param('id'), reason)],
      });
    });
}

/** Oldest first. Decided proposals are in the order of their decisions, and include those of manual consolidations. */
function listProposals(home: HomePaths, store: Store, status: z.infer<typeof listSchema>['status']): Proposal[] {
  const proposals = readProposals(home);
  if (status === 'pending') return filterPending(proposals, store);
  const matchesStatus = ({ id }: Proposal): boolean => DECISION_STATUSES[status].includes(store.getDecision(id)?.fate);
  if (status === 'held') return filterLatestCopies(proposals).filter(matchesStatus);
  const diffProposals = readConsolidationRecords(home).flatMap(
    ({ dream_id }) => tryReadDiff(home, dream_id)?.proposals ?? [],
  );
  const getDecisionSeq = ({ id }: Proposal): number => store.getDecisionTransaction(id)?.seq ?? 0;
  return deduplicateBy([...proposals, ...diffProposals], ({ id }) => id)
    .filter(matchesStatus)
    .sort((left, right) => getDecisionSeq(left) - getDecisionSeq(right));
}

export function toProposalView(
  { evidence, ...proposal }: Proposal,
  store: Store,
  replay?: ReplaySummary,
): ProposalView {
  const decision = store.getDecision(proposal.id);
  const isDecided = DECISION_STATUSES.decided.includes(decision?.fate);
  return {
    ...proposal,
    status: getDecisionStatus(store, proposal.id) ?? 'pending',
    reason: decision?.reason && !isDecided ? describeReasonCode(decision.reason) : null,
    obstacle: isDecided ? null : (checkPreconditions(store, { ...proposal, evidence })?.message ?? null),
    before: proposal.targets.map(({ id, content_hash }) => {
      const targetVersion = store
        .listVersions(id)
        .findLast(({ learning }) => toProposalTarget(learning).content_hash === content_hash);
      const {
        content = '(a learning that is gone)',
        trigger = null,
        mistake = null,
        check,
      } = targetVersion?.learning ?? {};
      return { id, content, trigger, mistake, check };
    }),
    replay: replay ? toCheckPreview(replay) : null,
    sessions: countSessions(evidence),
    quotes: evidence.map(toQuoteView).reverse(),
  };
}
