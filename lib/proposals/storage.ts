import { join } from 'node:path';
import { deduplicateBy } from '../base/collections.ts';
import { FileCache } from '../base/file-cache.ts';
import { appendJsonl, listDailyFiles, readJsonl, writeJsonl } from '../base/jsonl.ts';
import { withLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import type { ErasureScope } from '../domain/erasure.ts';
import { type Proposal, proposalSchema, getCreatedLearningId } from '../domain/proposal.ts';
import { isDraftForgotten } from '../learnings/forget.ts';
import type { Store } from '../learnings/store.ts';

// Analysis appends to the day's file after each reduce request.
const storedIdCache = new FileCache<Set<string>>();

export function listProposalFiles(home: HomePaths): string[] {
  return listDailyFiles(home.proposals);
}

export function readProposalFile(path: string): Proposal[] {
  return readJsonl(path, proposalSchema);
}

/** Oldest first. */
export function readProposals(home: HomePaths): Proposal[] {
  return listProposalFiles(home).flatMap(readProposalFile);
}

/** Returns the `proposals` that are neither decided nor replaced. */
export function filterPending(proposals: readonly Proposal[], store: Store): Proposal[] {
  const replacedIds = new Set(proposals.flatMap((proposal) => proposal.replaces));
  return proposals.filter(({ id }) => !store.getDecision(id) && !replacedIds.has(id));
}

/** Writes each proposal once, and returns those that were new. */
export function saveProposals(home: HomePaths, proposals: readonly Proposal[]): Proposal[] {
  if (proposals.length === 0) return [];
  return withProposalsLock(home, () =>
    [...Map.groupBy(proposals, (proposal) => proposal.day)].flatMap(([day, dayProposals]) => {
      const path = join(home.proposals, `${day}.jsonl`);
      const storedIds = storedIdCache.getOrLoad(path, () => new Set(readProposalFile(path).map(({ id }) => id)));
      const newProposals = deduplicateBy(dayProposals, ({ id }) => id).filter(({ id }) => !storedIds.has(id));
      appendJsonl(
        path,
        newProposals.map((proposal) => proposalSchema.parse(proposal)),
      );
      for (const { id } of newProposals) storedIds.add(id);
      storedIdCache.setValue(path, storedIds);
      return newProposals;
    }),
  );
}

export function forgetProposals(home: HomePaths, erasureScope: ErasureScope): void {
  withProposalsLock(home, () => {
    const erased = readProposals(home).filter(
      (proposal) =>
        isDraftForgotten(erasureScope, proposal) || erasureScope.learnings.has(getCreatedLearningId(proposal.id)),
    );
    // A proposal that an erased one replaced would otherwise become pending again.
    const deletedIds = new Set(erased.flatMap(({ id, replaces }) => [id, ...replaces]));
    // Every file is rewritten, which also drops a truncated last line.
    for (const path of listProposalFiles(home))
      writeJsonl(
        path,
        readProposalFile(path).filter(({ id }) => !deletedIds.has(id)),
      );
  });
}

export function withProposalsLock<T>(home: HomePaths, callback: () => T): T {
  return withLock(join(home.state, 'proposals.lock'), callback);
}
