import { hasExcludedEvidence, isInScope } from '../../projects/scope.ts';
import type { Candidate, CandidateQuote } from '../../domain/candidate.ts';
import type { Learning } from '../../domain/learning.ts';
import type { Proposal } from '../../domain/proposal.ts';
import { appliesToProject } from '../../domain/scope.ts';
import { type Rejection, listRejections } from '../../proposals/rejections.ts';
import { indexTexts, type TextIndex } from '../../text/similarity.ts';
import type { AnalysisContext } from '../context.ts';
import type { SourceIndex } from './source-index.ts';

/** A waiting candidate, pending proposal or stored learning whose quotes a reduce response may cite. */
export interface CitableSource {
  id: string;
  status: 'waiting' | 'proposed' | 'stored';
  project: string;
  content: string;
  evidence: CandidateQuote[];
  /** Set for a pending proposal of the local producer, which the model may rewrite or dismiss. */
  localDraft?: Proposal | undefined;
}

export interface RelatedContext {
  earlierSources: CitableSource[];
  learnings: Learning[];
  rejections: Rejection[];
  otherProjectSources: CitableSource[];
}

const MAX_MATCHES_PER_CANDIDATE = 6;
const MIN_RELEVANT_SIMILARITY = 0.05;
/** Per new candidate and list, the characters of content that is included without being similar. */
const UNRELATED_CHARS = { pending: 1000, learnings: 1500, waiting: 800, rejections: 200 };
const MAX_LEARNINGS = 80;
const MAX_REJECTIONS = 30;
const MAX_OTHER_PROJECT_SOURCES = 20;
const MIN_OTHER_PROJECT_SIMILARITY = 0.3;

/** The sources, learnings and rejections that the reduce request for `newCandidates` of `project` includes. */
export function findRelatedContext(
  { analysis, otherProjectIndex }: { analysis: AnalysisContext; otherProjectIndex: SourceIndex<CitableSource> },
  project: string,
  newCandidates: readonly Candidate[],
): RelatedContext {
  const { context, store, state, pending } = analysis;
  const isApplicable = (item: { project: string }): boolean => appliesToProject(item.project, project);
  const activeLearnings = store
    .listHeads()
    .filter((learning) => learning.status === 'active' && !hasExcludedEvidence(context, learning));
  // A deferred proposal is proposed again on a later day.
  const requeuedIds = new Set(state.taken_back);
  const deferred = analysis.proposals.filter(
    ({ id }) => store.getDecision(id)?.fate === 'deferred' && !requeuedIds.has(id),
  );
  const undecidedSources = [
    ...state.candidates.flatMap((candidate): CitableSource[] =>
      candidate.state === 'waiting' ? [{ ...candidate, status: 'waiting' }] : [],
    ),
    ...[...deferred, ...pending].flatMap(toCitableSources),
  ].filter((source) => !hasExcludedEvidence(context, source));
  const otherProjectSources = [
    ...undecidedSources,
    ...activeLearnings.map((learning): CitableSource => ({ ...learning, status: 'stored' })),
  ].filter((source) => !isApplicable(source) && source.evidence.length > 0 && isInScope(context, source.project));
  otherProjectIndex.setSources(otherProjectSources);
  const rejections = listRejections(store).filter((rejection) => isApplicable(rejection) && rejection.content !== null);
  const limit = context.config.reduce_pending_max;
  const selectSources = (status: CitableSource['status'], unrelatedChars: number): CitableSource[] =>
    selectRelevant(
      undecidedSources.filter((source) => source.status === status && isApplicable(source)),
      newCandidates,
      limit,
      unrelatedChars,
    );
  return {
    // Proposals come first: one that is missing here can be stored twice.
    earlierSources: [
      ...selectSources('proposed', UNRELATED_CHARS.pending),
      ...selectSources('waiting', UNRELATED_CHARS.waiting),
    ].slice(0, limit),
    learnings: selectRelevant(
      activeLearnings.filter(isApplicable),
      newCandidates,
      MAX_LEARNINGS,
      UNRELATED_CHARS.learnings,
    ),
    rejections: selectRelevant(rejections, newCandidates, MAX_REJECTIONS, UNRELATED_CHARS.rejections),
    otherProjectSources: findNearest(
      otherProjectIndex,
      newCandidates,
      MAX_OTHER_PROJECT_SOURCES,
      MIN_OTHER_PROJECT_SIMILARITY,
    ),
  };
}

function toCitableSources(proposal: Proposal): CitableSource[] {
  const { id, project, lesson, evidence, kind, producer } = proposal;
  const localDraft = producer === 'local' && kind === 'add' ? proposal : undefined;
  return lesson && kind !== 'merge'
    ? [{ id, status: 'proposed', project, content: lesson.content, evidence, localDraft }]
    : [];
}

type WithContent = { content: string | null };

/**
 * The most similar `items`, then the newest up to `unrelatedChars` per candidate: a paraphrase may share no word, and
 * only the model can detect it.
 */
function selectRelevant<T extends WithContent>(
  items: readonly T[],
  newCandidates: readonly Candidate[],
  limit: number,
  unrelatedChars: number,
): T[] {
  const index = indexTexts(items, ({ content }) => content ?? '');
  const selected = new Set(findNearest(index, newCandidates, limit, MIN_RELEVANT_SIMILARITY));
  let remainingChars = unrelatedChars * newCandidates.length;
  for (const item of items.toReversed()) {
    if (selected.has(item)) continue;
    remainingChars -= item.content?.length ?? 0;
    if (remainingChars < 0 || selected.size >= limit) break;
    selected.add(item);
  }
  return [...selected];
}

/** Every candidate's best match comes before any candidate's second best. */
function findNearest<T>(
  index: Pick<TextIndex<T>, 'findNearest'>,
  newCandidates: readonly Candidate[],
  limit: number,
  minScore: number,
): T[] {
  const rankedMatches = newCandidates
    .flatMap(({ content }) =>
      index.findNearest(content, MAX_MATCHES_PER_CANDIDATE, minScore).map((match, rank) => ({ ...match, rank })),
    )
    .sort((left, right) => left.rank - right.rank);
  return [...new Set(rankedMatches.map(({ item }) => item))].slice(0, limit);
}
