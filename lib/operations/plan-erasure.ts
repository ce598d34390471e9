import { DreamError } from '../base/errors.ts';
import type { Context } from '../domain/context.ts';
import { type ErasurePlan, isInErasureScope } from '../domain/erasure.ts';
import type { Learning } from '../domain/learning.ts';
import {
  collectIds,
  findUnminedOccurrences,
  listStoredOccurrences,
  type ProjectOccurrence,
} from '../mine/occurrences.ts';
import { getErasureScope } from '../learnings/forget-concurrent.ts';
import { listForgottenIds } from '../learnings/forget.ts';
import { isForgottenProject, listForgets } from '../learnings/forgotten.ts';
import { listAllLearnings } from '../learnings/listing.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { findProjectName, toUnknownProject } from '../projects/names.ts';
import { isDuplicate } from '../proposals/veto-duplicates.ts';
import { findByIdPrefix } from '../learnings/find-by-id.ts';

export type ErasureSubject = { learning: string } | { session: string } | { project: string };

const NO_IDS: ReadonlySet<string> = new Set();
const EMPTY_PLAN = { learnings: NO_IDS, records: NO_IDS, sessions: NO_IDS, projects: NO_IDS, unminedIds: NO_IDS };

/** Lists the data that forgetting `subject` would erase. A subject that is already forgotten is accepted, so a retry succeeds. */
export async function planErasure(context: Context, subject: ErasureSubject): Promise<ErasurePlan> {
  const store = openStore(context);
  if ('learning' in subject) return planLearningErasure(store, subject.learning);
  const plan = await ('session' in subject
    ? planSessionErasure(context, store, subject.session)
    : planProjectErasure(context, store, subject.project));
  const affectedLearnings = listAllLearnings(store).filter(
    ({ project, evidence }) =>
      plan.projects.has(project) || (evidence.length > 0 && evidence.every((quote) => isInErasureScope(plan, quote))),
  );
  return { ...plan, learnings: collectLearningIds(affectedLearnings) };
}

/** The plan includes the learning's duplicates, and the predecessors and successors of each. */
function planLearningErasure(store: Store, idPrefix: string): ErasurePlan {
  const allLearnings = listAllLearnings(store);
  const ids = [...collectLearningIds(allLearnings).union(listForgottenIds(store))].map((id) => ({ id }));
  const { id } = findByIdPrefix(ids, idPrefix, 'learning', 'dream list --all');
  const target = allLearnings.find((learning) => learning.id === id);
  if (!target) return { ...EMPTY_PLAN, learnings: new Set([id]) };
  const learnings = expandLineage(store, [target, ...allLearnings.filter((learning) => isDuplicate(learning, target))]);
  const records = new Set(learnings.flatMap(({ evidence }) => evidence.map((quote) => quote.record)));
  return { ...EMPTY_PLAN, learnings: collectLearningIds(learnings), records };
}

async function planSessionErasure(context: Context, store: Store, idPrefix: string): Promise<ErasurePlan> {
  const prefix = idPrefix.trim().toLowerCase();
  const unmined = await findUnminedOccurrences(context, ({ session }) => session.toLowerCase().startsWith(prefix));
  const occurrences = [...unmined, ...listStoredOccurrences(context), ...listQuotes(store)];
  const ids = new Set(occurrences.map(({ session }) => session)).union(getErasureScope(store.transactions).sessions);
  const candidates = [...ids].map((id) => ({ id }));
  const { id } = findByIdPrefix(candidates, idPrefix, 'session', 'dream why <learning>');
  const unminedIds = collectIds(unmined.filter(({ session }) => session === id));
  return { ...EMPTY_PLAN, sessions: new Set([id]), unminedIds };
}

async function planProjectErasure(context: Context, store: Store, name: string): Promise<ErasurePlan> {
  const isMatch = ({ project }: { project: string }): boolean => project === name;
  const unmined = await findUnminedOccurrences(context, isMatch);
  const isKnown =
    [...unmined, ...listStoredOccurrences(context), ...listAllLearnings(store), ...listQuotes(store)].some(isMatch) ||
    listForgets(store.transactions).some((forget) => isForgottenProject(forget, name));
  if (isKnown) return { ...EMPTY_PLAN, projects: new Set([name]), unminedIds: collectIds(unmined) };
  // The exact name takes precedence, so that one which is also another project's alias erases only its own data.
  const project = findProjectName(context, name) ?? toUnknownProject(name);
  if (project !== null && project !== name) return planProjectErasure(context, store, project);
  throw new DreamError(
    'not_found',
    `No learning, evidence or transcript belongs to a project named ${name}.`,
    '`dream list --all` shows the names.',
  );
}

function expandLineage(store: Store, learnings: Learning[]): Learning[] {
  const learningsById = new Map(learnings.map((learning) => [learning.id, learning]));
  for (const { id } of learningsById.values()) {
    const { supersedes = [], superseded_by } = store.getHead(id) ?? {};
    for (const relatedLearning of [...supersedes, superseded_by ?? ''].flatMap(
      (relatedId) => store.getHead(relatedId) ?? [],
    ))
      learningsById.set(relatedLearning.id, relatedLearning);
  }
  return [...learningsById.values()];
}

function listQuotes(store: Store): ProjectOccurrence[] {
  return listAllLearnings(store).flatMap(({ evidence }) => evidence);
}

function collectLearningIds(learnings: readonly Learning[]): Set<string> {
  return new Set(learnings.map(({ id }) => id));
}
