import { deduplicateBy } from '../base/collections.ts';
import { createHashId } from '../base/hash.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Draft, Proposal } from '../domain/proposal.ts';
import type { Store } from '../learnings/store.ts';
import { checkPreconditions } from '../proposals/applier.ts';
import { tryReadDiff, readConsolidationRecords } from './storage.ts';
import { filterPending, readProposals } from '../proposals/storage.ts';
import type { DetectedDraft } from './detector.ts';
import { REVIEW_DETECTOR } from './registry.ts';
import type { ConsolidationSnapshot } from './snapshot.ts';

/** The proposals of earlier consolidations, and their decisions. */
export interface ConsolidationHistory {
  /** Undecided nightly proposals that still pass `checkPreconditions`. */
  pending: Proposal[];
  /** Finds the `pending` proposal that makes the same change as `draft`. */
  findPendingDuplicate(draft: Draft): Proposal | undefined;
  /** Whether the policy checks declined the identical change, and so would again. */
  wasDeclined(draft: Draft): boolean;
  /** Whether `draft` is an add whose evidence a learning or another producer's proposal already cites. */
  isCovered(draft: Draft): boolean;
  /**
   * Matches rejections that the finalizer cannot: an add with identical content, or a merge that has gained targets.
   */
  wasRejected(draft: Draft): boolean;
}

export function readConsolidationHistory(
  home: HomePaths,
  { store, rejections }: Pick<ConsolidationSnapshot, 'store' | 'rejections'>,
): ConsolidationHistory {
  const proposals = readProposals(home);
  const evidenceSources = [...store.listHeads(), ...proposals.filter(({ producer }) => producer !== 'consolidate')];
  const quotedRecords = new Set(evidenceSources.flatMap(({ evidence }) => evidence.map(({ record }) => record)));
  const earlierProposals = proposals.filter(({ producer }) => producer === 'consolidate');
  const pending = filterPending(earlierProposals, store).filter((proposal) => !checkPreconditions(store, proposal));
  const pendingByKey = new Map(pending.map((proposal) => [getChangeKey(proposal), proposal]));
  const declinedKeys = new Set(
    earlierProposals
      .filter(({ id }) => /discarded|unsupported/.test(store.getDecision(id)?.fate ?? ''))
      .map(getChangeKey),
  );
  const rejectedMerges = rejections.flatMap((rejection) =>
    rejection.kind === 'merge' ? rejection.targets.map((id) => ({ id, rejection })) : [],
  );
  const rejectedMergesById = Map.groupBy(rejectedMerges, ({ id }) => id);
  return {
    pending,
    findPendingDuplicate: (draft) => pendingByKey.get(getChangeKey(draft)),
    wasDeclined: (draft) => declinedKeys.has(getChangeKey(draft)),
    isCovered: ({ kind, evidence }) => kind === 'add' && evidence.some(({ record }) => quotedRecords.has(record)),
    wasRejected(draft) {
      if (draft.kind === 'add') {
        return rejections.some(
          ({ project, content }) => project === draft.project && content === draft.lesson?.content,
        );
      }
      const matchingRejections = draft.targets
        .flatMap(({ id }) => rejectedMergesById.get(id) ?? [])
        .map(({ rejection }) => rejection);
      return new Set(matchingRejections).size < matchingRejections.length;
    },
  };
}

/**
 * Lists the model's earlier proposals that are still applicable. Their targets are marked reviewed, so they would not
 * be proposed again.
 */
export function listOpenReviewDrafts(home: HomePaths, store: Store): DetectedDraft[] {
  const openProposals = readConsolidationRecords(home)
    .filter(({ model }) => model !== null)
    .reverse()
    .flatMap(({ dream_id }) => tryReadDiff(home, dream_id)?.proposals ?? [])
    .filter((proposal) => proposal.detector === REVIEW_DETECTOR && !checkPreconditions(store, proposal))
    .filter(({ cites }) => cites.every((id) => store.getHead(id)?.status === 'active'));
  return deduplicateBy(openProposals, getChangeKey).map(({ id: _id, replaces: _replaces, ...draft }) => draft);
}

/** Returns the target ids. An add's content changes with its counts, so its trigger identifies it. */
export function listDraftSubjects({ project, targets, lesson }: Draft): string[] {
  return targets.length > 0 ? targets.map(({ id }) => id) : [createHashId(project, lesson?.trigger ?? lesson?.content)];
}

function getChangeKey({ kind, project, targets, lesson, evidence, confidence }: Draft): string {
  return createHashId(
    kind,
    project,
    targets,
    lesson,
    confidence,
    evidence.map(({ record }) => record),
  );
}
