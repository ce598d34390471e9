import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Counts } from '../../base/collections.ts';
import { createHashId } from '../../base/hash.ts';
import { parseJson, writeJson } from '../../base/json.ts';
import { readText } from '../../base/read.ts';
import type { StepContext } from '../../domain/context.ts';
import { isInScope } from '../../projects/scope.ts';
import { type Draft, draftSchema, type Proposal } from '../../domain/proposal.ts';
import { getActivityRevision, readActivity } from '../../evidence/activity.ts';
import { selectRetries } from '../../proposals/retries.ts';
import { readProposals } from '../../proposals/storage.ts';
import type { Store } from '../../learnings/store.ts';
import { createLocalDrafts } from './drafts.ts';
import { CallHistory } from './call-history.ts';
import { createFindingDrafts } from './recurring/drafts.ts';
import { listFindings } from './recurring/find.ts';
import { createFeedbackFilter } from './recurring/refusals.ts';
import { createScopeDrafts } from './widen-scope.ts';

/** Part of the cache key. Increase it when the same history would produce different drafts. */
const RULES_VERSION = 4;
const cacheSchema = z.object({ key: z.string(), drafts: z.array(draftSchema) });

/** This run's drafts from recurring failures. Cached while the activity and the store are unchanged. */
export function runLocalProducer(context: StepContext, store: Store): { drafts: Draft[]; counts: Counts } {
  // Recent activity is too little to judge a stored learning by.
  const allDrafts = context.isIncremental
    ? createDrafts(context, store).filter(({ kind }) => kind === 'add')
    : loadOrCreateDrafts(context, store);
  const earlierProposals =
    allDrafts.length > 0 ? readProposals(context.home).filter(({ producer }) => producer === 'local') : [];
  const lastProposals = allDrafts.map((draft) =>
    earlierProposals.findLast((proposal) => isEquivalentProposal(draft, proposal)),
  );
  const deferred = lastProposals.flatMap((last) =>
    last && store.getDecision(last.id)?.fate === 'deferred' ? last : [],
  );
  const retries = new Set(selectRetries(context, store, deferred));
  const drafts = allDrafts.filter((_, index) => !lastProposals[index] || retries.has(lastProposals[index]));
  return { drafts, counts: { local_drafts: drafts.length } };
}

function loadOrCreateDrafts(context: StepContext, store: Store): Draft[] {
  const { home, config, slugs } = context;
  const path = join(home.cache, 'local-drafts.json');
  const liveIds = store.listLive(config).map(({ id }) => id);
  const key = createHashId(RULES_VERSION, getActivityRevision(home), store.transactions.length, liveIds, config, slugs);
  const cached = parseJson(readText(path) ?? '', cacheSchema);
  if (cached.ok && cached.value.key === key) return cached.value.drafts;
  const drafts = createDrafts(context, store);
  if (!context.dryRun) writeJson(path, { key, drafts });
  return drafts;
}

function createDrafts(context: StepContext, store: Store): Draft[] {
  const activity = readActivity(context.home, { recentOnly: context.isIncremental })
    .filter(({ project }) => isInScope(context, project))
    .filter(createFeedbackFilter())
    .toArray();
  const { config } = context;
  const history = new CallHistory().add(activity.filter((row) => row.kind === 'call'));
  return [
    ...createLocalDrafts(history, store, config),
    ...createScopeDrafts(history, store.listLive(config)),
    ...createFindingDrafts(listFindings(activity, history), store, config),
  ].filter(({ kind, project }) => kind === 'add' || isInScope(context, project));
}

/** A pending or rejected proposal is repeated only if there is a new failure. */
function isEquivalentProposal(draft: Draft, proposal: Proposal): boolean {
  const getComparisonKey = ({ kind, project, targets, lesson, evidence }: Draft): unknown[] => [
    [kind, project, targets, lesson?.mistake, lesson?.content, evidence.at(-1)?.record],
    kind === 'supersede' && lesson?.trigger,
  ];
  return isDeepStrictEqual(getComparisonKey(draft), getComparisonKey(proposal));
}
