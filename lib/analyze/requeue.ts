import type { Candidate } from '../domain/candidate.ts';
import { createAgeCalculator } from '../journal/clock-readings.ts';
import type { Store } from '../learnings/store.ts';
import { isInScope } from '../projects/scope.ts';
import { MAX_LEARNING_CHARS } from '../domain/limits.ts';
import { draftSchema, type Proposal } from '../domain/proposal.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { selectRetries } from '../proposals/retries.ts';
import { truncateEnd } from '../text/truncate.ts';
import type { AnalysisContext } from './context.ts';

const CANDIDATE_TTL_DAYS = 180;
const MAX_WAITING_PER_PROJECT = 300;
// These producers read the history or the store, and propose again when there is more evidence.
const SELF_RETRYING_PRODUCERS = new Set(['local', 'consolidate', 'recurrence']);

/** Requeues proposals deferred on another day as drafts if the caps admit them, and unsupported proposals as waiting candidates. */
export function requeueProposals(analysis: AnalysisContext): void {
  const { store, context } = analysis;
  const requeuedIds = new Set(analysis.state.taken_back);
  const proposalsByStatus = Map.groupBy(
    analysis.proposals.filter(({ id }) => !requeuedIds.has(id)),
    ({ id }) => store.getDecision(id)?.fate,
  );
  const retryable = (proposalsByStatus.get('deferred') ?? []).filter(
    ({ day, project }) => day !== context.day && (project === GLOBAL_PROJECT || isInScope(context, project)),
  );
  const deferred = selectRetries(context, store, retryable);
  const unsupported = proposalsByStatus.get('unsupported') ?? [];
  for (const { id } of [...deferred, ...unsupported]) requeuedIds.add(id);
  analysis.updateState(({ candidates, ready }) => ({
    candidates: [...candidates, ...unsupported.flatMap((proposal) => toCandidates(proposal, store, context.now()))],
    ready: [...ready, ...deferred.map((proposal) => draftSchema.parse(proposal))],
    taken_back: analysis.proposals.map(({ id }) => id).filter((id) => requeuedIds.has(id)),
  }));
  analysis.incrementCount('deferred_retried', deferred.length);
}

/** Deletes waiting candidates past `CANDIDATE_TTL_DAYS`, and the oldest beyond `MAX_WAITING_PER_PROJECT`. */
export function expireCandidates(analysis: AnalysisContext): void {
  const getAgeDays = createAgeCalculator(analysis.context.home, analysis.context.now());
  const waiting = analysis.state.candidates.filter(({ state }) => state === 'waiting');
  const unexpired = waiting.filter(({ noted_at }) => getAgeDays(noted_at) <= CANDIDATE_TTL_DAYS);
  const retained = [...Map.groupBy(unexpired, ({ project }) => project).values()].flatMap((projectCandidates) =>
    projectCandidates.slice(-MAX_WAITING_PER_PROJECT),
  );
  const retainedIds = new Set(retained.map(({ id }) => id));
  analysis.updateState(({ candidates }) => ({
    candidates: candidates.filter(({ id, state }) => state === 'new' || retainedIds.has(id)),
  }));
  analysis.incrementCount('dropped.candidate_expired', waiting.length - retained.length);
}

function toCandidates(proposal: Proposal, store: Store, now: Date): Candidate[] {
  const { id, kind, project, confidence, evidence } = proposal;
  const subject = proposal.lesson ?? store.getHead(proposal.targets[0]?.id ?? '');
  if (!subject || SELF_RETRYING_PRODUCERS.has(proposal.producer)) return [];
  const prefix = kind === 'contradict' || kind === 'deprecate' ? 'This may no longer hold: ' : '';
  const content = truncateEnd(prefix + subject.content, MAX_LEARNING_CHARS);
  const noted_at = now.toISOString();
  return [{ id, project, state: 'waiting', type: subject.type, content, confidence, evidence, noted_at }];
}
