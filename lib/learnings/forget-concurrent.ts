import { type ErasureScope, isInErasureScope } from '../domain/erasure.ts';
import type { Learning } from '../domain/learning.ts';
import { isCausallyAfter, type Transaction } from '../domain/transaction.ts';
import { containsForgottenData, recordErasure } from './forget.ts';
import { isForgottenProject, isForgottenOccurrence } from './forgotten.ts';
import { generateRandomHex } from '../journal/transaction.ts';
import type { StoreWriter } from './transact.ts';
import { listAllLearnings } from './listing.ts';
import type { Store } from './store.ts';
import { listAffectedIds } from './undo.ts';

/**
 * Extends each `forget` transaction to the concurrent writes of other machines. Returns the number of erased
 * transactions; `eraseBodies` then removes their bodies.
 */
export function eraseConcurrentWrites(writer: StoreWriter): number {
  const { store } = writer;
  const concurrentMatches = store.transactions.flatMap((forget) =>
    forget.forgets ? (findConcurrentMatches(forget, store) ?? []) : [],
  );
  if (concurrentMatches.length === 0) return 0;
  const mergeIds = (key: keyof ErasureScope): Set<string> =>
    new Set(concurrentMatches.flatMap(({ erasureScope }) => [...erasureScope[key]]));
  const erasureScope = {
    learnings: mergeIds('learnings'),
    sessions: mergeIds('sessions'),
    records: mergeIds('records'),
    projects: mergeIds('projects'),
  };
  const matchingTransactions = [
    ...concurrentMatches.flatMap((match) => match.matchingTransactions),
    ...store.transactions.filter((transaction) =>
      listAffectedIds(transaction).some((id) => erasureScope.learnings.has(id)),
    ),
  ];
  const scope = { sessions: [...erasureScope.sessions], records: [], projects: [], salt: generateRandomHex() };
  return recordErasure(writer, erasureScope, matchingTransactions, scope);
}

/** The scope of `forgets`, without the projects, which are stored only as salted hashes. */
export function getErasureScope(forgets: readonly Transaction[]): ErasureScope {
  return {
    learnings: new Set(forgets.flatMap((forget) => forget.forgets ?? [])),
    sessions: new Set(forgets.flatMap(({ scope }) => scope?.sessions ?? [])),
    records: new Set(forgets.flatMap(({ scope }) => scope?.records ?? [])),
    projects: new Set(),
  };
}

function findConcurrentMatches(
  forget: Transaction,
  store: Store,
): { erasureScope: ErasureScope; matchingTransactions: Transaction[] } | undefined {
  const explicitScope = getErasureScope([forget]);
  const concurrentTransactions = store.transactions.filter(
    (transaction) => transaction.body && !isCausallyAfter(transaction, forget),
  );
  // A forgotten project stays in use, so what is learned about it after `forget.at` is retained.
  const earlierTransactions = concurrentTransactions.filter(
    ({ at, body }) =>
      at <= forget.at ||
      body?.changes.some(
        ({ after }) =>
          after &&
          (after.created_at <= forget.at || after.evidence.some((quote) => isForgottenOccurrence([forget], quote))),
      ),
  );
  const names = new Set(forget.scope?.projects.length ? earlierTransactions.flatMap(listProjects) : []);
  const projects = new Set([...names].filter((name) => isForgottenProject(forget, name)));
  const matchingTransactions = [
    ...concurrentTransactions.filter((transaction) => containsForgottenData(explicitScope, transaction)),
    ...(projects.size > 0
      ? earlierTransactions.filter((transaction) => containsForgottenData({ ...explicitScope, projects }, transaction))
      : []),
  ];
  if (matchingTransactions.length === 0) return undefined;
  const learnings = collectDependentIds(store, { ...explicitScope, projects }, matchingTransactions);
  return { erasureScope: { ...explicitScope, projects, learnings }, matchingTransactions };
}

function listProjects({ body }: Transaction): string[] {
  const learnings = body?.changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat()) ?? [];
  const quotes = [...learnings, body?.rejected].flatMap((item) => item?.evidence ?? []);
  return [body?.project ?? '', ...quotes.map(({ project }) => project)];
}

/** The ids of the forgotten learnings, their successors, and those whose evidence is all in `erasureScope`. */
function collectDependentIds(
  store: Store,
  erasureScope: ErasureScope,
  matchingTransactions: readonly Transaction[],
): Set<string> {
  const affectedIds = new Set(matchingTransactions.flatMap(listAffectedIds));
  const erasedIds = new Set(erasureScope.learnings);
  // As in a local erasure, a successor survives a forgotten session if other sessions support it.
  const includesSuccessors = erasureScope.sessions.size === 0;
  const sourceScope = { ...erasureScope, records: new Set<string>() };
  const isUnsupported = ({ project, evidence }: Learning): boolean =>
    sourceScope.projects.has(project) ||
    (evidence.length > 0 && evidence.every((quote) => isInErasureScope(sourceScope, quote)));
  // Oldest first, so a successor comes after what it replaced.
  for (const learning of listAllLearnings(store)) {
    const { id, supersedes } = learning;
    if (
      (includesSuccessors && supersedes.some((predecessorId) => erasedIds.has(predecessorId))) ||
      (affectedIds.has(id) && isUnsupported(learning))
    )
      erasedIds.add(id);
  }
  return erasedIds;
}
