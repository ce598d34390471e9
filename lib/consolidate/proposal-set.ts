import { finalizeDrafts } from '../proposals/finalize.ts';
import { addCount, type Counts, countBy } from '../base/collections.ts';
import type { DetectedDraft } from './detector.ts';
import { type ConsolidationHistory, listDraftSubjects } from './history.ts';
import { isInConsolidationScope } from './scope.ts';
import type { ConsolidationSnapshot } from './snapshot.ts';
import { type ConsolidationProposal, consolidationProposalSchema } from '../domain/consolidation.ts';
import type { Draft, RunMetadata } from '../domain/proposal.ts';

// More proposals would be deferred by the caps in every run, or overload the user's review queue.
const MAX_PENDING_PER_PROJECT = 20;

/** Collects one consolidation's proposals, with at most one per learning. */
export class ProposalSet {
  readonly #accepted: ConsolidationProposal[] = [];
  readonly #dropCounts: Counts = {};
  readonly #changedSubjects = new Set<string>();
  readonly #verifiedSubjects = new Set<string>();
  readonly #queueSizes: Counts = {};
  readonly #snapshot: Pick<ConsolidationSnapshot, 'store' | 'scope'>;
  readonly #history: ConsolidationHistory;
  readonly #runMetadata: RunMetadata;
  readonly #isNightly: boolean;

  /** A nightly run omits pending and declined proposals. A manual run omits only those that the user rejected. */
  constructor(
    snapshot: Pick<ConsolidationSnapshot, 'store' | 'scope'>,
    history: ConsolidationHistory,
    runMetadata: RunMetadata,
    isNightly: boolean,
  ) {
    this.#snapshot = snapshot;
    this.#history = history;
    this.#runMetadata = runMetadata;
    this.#isNightly = isNightly;
    for (const proposal of isNightly ? history.pending : []) this.#reserveSubjects(proposal);
  }

  add(detector: string, drafts: readonly DetectedDraft[]): void {
    const findings = drafts.map((draft) => ({ ...draft, detector }));
    const options = { store: this.#snapshot.store, pending: [], runMetadata: this.#runMetadata };
    const { proposals, dropped } = finalizeDrafts(findings, options);
    for (const { reason } of dropped) this.drop(reason);
    for (const proposal of proposals) this.#addProposal(consolidationProposalSchema.parse(proposal));
  }

  drop(reason: string): void {
    addCount(this.#dropCounts, `dropped.${reason}`);
  }

  changesSubject(id: string): boolean {
    return this.#changedSubjects.has(id);
  }

  /** Omits a verify if any proposal, even one added later, changes its target. */
  get proposals(): ConsolidationProposal[] {
    return this.#accepted.filter(
      (proposal) => proposal.kind !== 'verify' || !listDraftSubjects(proposal).some((id) => this.changesSubject(id)),
    );
  }

  get counts(): Counts {
    return { ...countBy(this.proposals, ({ detector }) => detector), ...this.#dropCounts };
  }

  #addProposal(proposal: ConsolidationProposal): void {
    const dropReason = this.#findDropReason(proposal);
    if (dropReason) return this.drop(dropReason);
    this.#reserveSubjects(proposal);
    // Reuses the id of a pending duplicate, so that one decision covers both.
    this.#accepted.push({ ...proposal, id: this.#history.findPendingDuplicate(proposal)?.id ?? proposal.id });
  }

  #findDropReason(proposal: ConsolidationProposal): string | null {
    const { store, scope } = this.#snapshot;
    const { kind, project, targets, lesson, model } = proposal;
    const locations =
      targets.length > 0
        ? targets.flatMap(({ id }) => store.getHead(id) ?? [])
        : [{ project, category: lesson?.category ?? null }];
    if (!locations.every((location) => isInConsolidationScope(scope, location))) return 'out_of_scope';
    if (this.#history.wasRejected(proposal)) return 'refused_before';
    if (
      listDraftSubjects(proposal).some(
        (id) => this.changesSubject(id) || (kind === 'verify' && this.#verifiedSubjects.has(id)),
      )
    ) {
      return 'already_pending';
    }
    if (!this.#isNightly) return null;
    if (this.#history.wasDeclined(proposal)) return 'declined_before';
    if (this.#history.isCovered(proposal)) return 'already_known';
    // The model's proposals are exempt: they were billed, and are limited to one batch.
    const isQueueFull = model === null && (this.#queueSizes[getQueueKey(proposal)] ?? 0) >= MAX_PENDING_PER_PROJECT;
    return isQueueFull ? 'cap_exceeded' : null;
  }

  #reserveSubjects(draft: Draft): void {
    for (const id of listDraftSubjects(draft))
      (draft.kind === 'verify' ? this.#verifiedSubjects : this.#changedSubjects).add(id);
    addCount(this.#queueSizes, getQueueKey(draft));
  }
}

function getQueueKey({ project, kind }: Draft): string {
  return `${kind} ${project}`;
}
