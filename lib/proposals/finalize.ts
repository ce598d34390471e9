import { isDeepStrictEqual } from 'node:util';
import type { Learning } from '../domain/learning.ts';
import { MAX_QUOTES_PER_LEARNING } from '../domain/limits.ts';
import {
  type Draft,
  draftSchema,
  type LearningContent,
  type RunMetadata,
  type Proposal,
  createProposal,
  toProposalTarget,
} from '../domain/proposal.ts';
import { hasUserAuthoredQuote, mergeQuotes, type Quote } from '../domain/quote.ts';
import { appliesToProject } from '../domain/scope.ts';
import { type PreconditionFailure, checkPreconditions } from './applier.ts';
import { attachCheck } from './attach-check.ts';
import { type Rejection, findRejection, listRejections } from './rejections.ts';
import type { Store } from '../learnings/store.ts';
import { hasSharedStem } from '../text/stems.ts';
import { repeatsText } from '../text/repeats.ts';
import { indexTexts, type TextIndex } from '../text/similarity.ts';
import { type DraftValidationError, type SessionActivityReader, validateDraft } from './validate.ts';

/** `replaces` contains the ids of pending proposals that the producer declares this draft to continue. */
export type SubmittedDraft = Draft & { replaces?: string[] };

export type DropReason =
  | DraftValidationError
  | PreconditionFailure['reason']
  | 'wrong_project'
  | 'refused_before'
  | 'already_known'
  | 'already_pending';

export interface FinalizeResult {
  proposals: Proposal[];
  dropped: { draft: Draft; reason: DropReason }[];
}

export interface FinalizeOptions {
  store: Store;
  pending: readonly Proposal[];
  runMetadata: RunMetadata;
  listSessionActivity?: SessionActivityReader;
}

const MAX_CANDIDATES = 20;

/** Converts any producer's `drafts` to proposals. Performs no I/O. */
export function finalizeDrafts(
  drafts: readonly SubmittedDraft[],
  { store, pending, runMetadata, listSessionActivity = () => [] }: FinalizeOptions,
): FinalizeResult {
  const dropped: FinalizeResult['dropped'] = [];
  const storeIndex = { store, findCandidates: createCandidateFinder(store), rejections: listRejections(store) };
  const pendingById = new Map(pending.map((proposal) => [proposal.id, proposal]));
  const proposalsBySubject = Map.groupBy(pending, getSubjectKey);
  const created = new Set<Proposal>();
  for (const { replaces = [], ...draft } of drafts) {
    const accepted = checkDraft(draft, storeIndex, listSessionActivity);
    if (typeof accepted === 'string') {
      dropped.push({ draft, reason: accepted });
      continue;
    }
    const peers = proposalsBySubject.get(getSubjectKey(accepted)) ?? [];
    const duplicates = peers.filter(
      (other) =>
        (created.has(other) || pendingById.has(other.id)) &&
        (other.lesson === null || hasSameContent(accepted, other.lesson)),
    );
    // A retyped sentence waits for the user, so it must neither block nor replace a proposal that does not.
    const isPending = duplicates.some(
      (duplicate) =>
        accepted.producer === 'retyped' ||
        (duplicate.producer !== 'retyped' &&
          !(accepted.lesson?.check && !duplicate.lesson?.check) &&
          filterNewQuotes(accepted.evidence, duplicate.evidence).length === 0),
    );
    if (isPending) {
      dropped.push({ draft, reason: 'already_pending' });
      continue;
    }
    const continued = replaces
      .flatMap((id) => pendingById.get(id) ?? [])
      .filter((other) => isContinuation(accepted, other));
    // A proposal created in this call is never saved, so its successor inherits its `replaces`.
    const replacedIds = [...new Set([...duplicates, ...continued])].flatMap((other) =>
      created.delete(other) ? other.replaces : [other.id],
    );
    for (const id of replacedIds) pendingById.delete(id);
    const proposal = createProposal(mergeDuplicates(accepted, duplicates), runMetadata);
    proposal.replaces = replacedIds.filter((id) => id !== proposal.id);
    created.add(proposal);
    proposalsBySubject.set(getSubjectKey(accepted), [...peers, proposal]);
  }
  return { proposals: [...created], dropped };
}

interface StoreIndex {
  store: Store;
  findCandidates: (draft: Draft) => Learning[];
  rejections: readonly Rejection[];
}

interface ProjectIndex {
  index: TextIndex<Learning>;
  learningsByMistake: Map<string, Learning[]>;
}

/** Returns a function that lists the learnings that a draft could duplicate. */
function createCandidateFinder(store: Store): StoreIndex['findCandidates'] {
  const indexesByProject = new Map<string, ProjectIndex>();
  const buildProjectIndex = (project: string): ProjectIndex => {
    const learnings = store.listHeads().filter((learning) => appliesToProject(learning.project, project));
    const learningsByMistake = Map.groupBy(learnings, getMistakeKey);
    return { index: indexTexts(learnings, ({ content }) => content), learningsByMistake };
  };
  return ({ project, lesson }) => {
    const { index, learningsByMistake } = indexesByProject.getOrInsertComputed(project, buildProjectIndex);
    return [
      ...index.findNearest(lesson?.content ?? '', MAX_CANDIDATES).map(({ item }) => item),
      ...((lesson?.mistake && learningsByMistake.get(getMistakeKey(lesson))) ?? []),
    ];
  };
}

function getMistakeKey({ mistake }: LearningContent): string {
  return JSON.stringify([mistake?.kind, mistake?.value]);
}

function checkDraft(
  submitted: Draft,
  { store, findCandidates, rejections }: StoreIndex,
  listSessionActivity: SessionActivityReader,
): Draft | DropReason {
  const failure = checkPreconditions(store, submitted);
  if (failure && failure.reason !== 'target_busy') return failure.reason;
  const targets = submitted.targets.flatMap(({ id }) => store.getHead(id) ?? []);
  if (!targets.every((target) => canModifyTarget(submitted, target))) return 'wrong_project';
  const validated = validateDraft(submitted, targets, listSessionActivity);
  if (typeof validated === 'string') return validated;
  if (!draftSchema.safeParse(validated).success) return 'invalid';
  const draft = deduplicateAgainstStore(
    validated,
    validated.kind === 'add' && !isDeduplicatedByProducer(validated) ? findCandidates(validated) : targets,
  );
  if (!draft) return 'already_known';
  return findRejection(rejections, draft) ? 'refused_before' : draft;
}

// One project's sessions may verify a global learning, but not modify it.
function canModifyTarget({ kind, project, producer }: Draft, target: Learning): boolean {
  if (kind === 'verify') return appliesToProject(target.project, project);
  return producer === 'consolidate' ? appliesToProject(project, target.project) : target.project === project;
}

/** Converts a duplicate of a stored learning to a verify, or adds its check. Returns null if it has nothing new. */
function deduplicateAgainstStore(draft: Draft, learnings: readonly Learning[]): Draft | null {
  if (draft.kind === 'verify') {
    const [target] = learnings;
    return target && (draft.producer === 'model' || draft.producer === 'local') ? toVerifyDraft(draft, target) : draft;
  }
  if (draft.kind !== 'add') return draft;
  const matches = learnings.filter((learning) => hasSameContent(draft, learning));
  const active = matches.find((learning) => learning.status === 'active');
  if (active) return convertDuplicate(draft, active);
  const superseded = matches.filter((learning) => learning.status === 'superseded');
  return superseded.some((learning) => filterNewQuotes(draft.evidence, learning.evidence).length === 0) ? null : draft;
}

function convertDuplicate(draft: Draft, active: Learning): Draft | null {
  if (draft.producer === 'retyped') return null;
  const supersede = hasUserAuthoredQuote(draft.evidence) ? attachCheck(draft, active, draft.lesson?.check) : null;
  return supersede ?? toVerifyDraft(draft, active);
}

function toVerifyDraft(draft: Draft, target: Learning): Draft | null {
  const evidence = filterNewQuotes(draft.evidence, target.evidence);
  if (evidence.length === 0) return null;
  return {
    ...draft,
    kind: 'verify',
    project: target.project,
    targets: [toProposalTarget(target)],
    lesson: null,
    evidence,
  };
}

// The local producer's text for one `mistake` changes as occurrences accumulate.
function hasSameContent({ lesson, producer }: Draft, other: LearningContent): boolean {
  if (!lesson) return false;
  const isSameMistake =
    producer === 'local' && lesson.mistake !== null && isDeepStrictEqual(lesson.mistake, other.mistake);
  return isSameMistake || repeatsText(lesson.content, other.content);
}

/** Only drafts with equal subject keys can be duplicates. */
function getSubjectKey(draft: Draft): string {
  const targets = draft.targets.map((target) => target.id + target.content_hash).sort();
  return JSON.stringify([draft.kind, draft.project, targets, isDeduplicatedByProducer(draft) && draft.lesson?.content]);
}

// A detector's adds share a template, and it has already deduplicated them by task, including against the store. An
// audit deduplicates by check.
function isDeduplicatedByProducer({ kind, producer }: Draft): boolean {
  return kind === 'add' && (producer === 'consolidate' || producer === 'audit');
}

function isContinuation({ lesson, project, producer }: Draft, other: Proposal): boolean {
  // A stated rule replaces the rules that it contradicts, which may share no stem with it.
  if (producer === 'stated') return true;
  return Boolean(
    lesson &&
      other.lesson &&
      appliesToProject(project, other.project) &&
      hasSharedStem(lesson.content, other.lesson.content),
  );
}

function mergeDuplicates(draft: Draft, duplicates: readonly Proposal[]): Draft {
  const earlierContent = duplicates[0]?.lesson;
  const lesson = draft.lesson && {
    ...(earlierContent?.check && draft.producer !== 'local' && { check: earlierContent.check }),
    ...draft.lesson,
    trigger: draft.lesson.trigger ?? earlierContent?.trigger ?? null,
    mistake: draft.lesson.mistake ?? earlierContent?.mistake ?? null,
  };
  const confidence = Math.max(draft.confidence, ...duplicates.map((duplicate) => duplicate.confidence));
  return {
    ...draft,
    lesson,
    confidence,
    evidence: mergeQuotes(...duplicates.map((duplicate) => duplicate.evidence), draft.evidence),
  };
}

// A list at `MAX_QUOTES_PER_LEARNING` has evicted quotes from its middle, and those are not new.
function filterNewQuotes(quotes: readonly Quote[], storedQuotes: readonly Quote[]): Quote[] {
  const records = new Set(storedQuotes.map((quote) => quote.record));
  const cutoffTime = storedQuotes.length >= MAX_QUOTES_PER_LEARNING ? (storedQuotes.at(-1)?.at ?? '') : '';
  return quotes.filter((quote) => !records.has(quote.record) && quote.at > cutoffTime);
}
