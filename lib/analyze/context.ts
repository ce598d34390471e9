import { createTeamEntryReader, type TeamEntryReader } from '../agents/team-entries.ts';
import { addCount, type Counts } from '../base/collections.ts';
import { createHashId } from '../base/hash.ts';
import type { Activity } from '../domain/activity.ts';
import { readActivity } from '../evidence/activity.ts';
import { runTransaction } from '../learnings/transact.ts';
import { recordNegativeDecision } from '../proposals/decisions.ts';
import type { StepContext } from '../domain/context.ts';
import type { Draft, Proposal } from '../domain/proposal.ts';
import { updateAnalysisState, readAnalysisState, type AnalysisState } from '../evidence/candidates.ts';
import { filterPending, readProposals, saveProposals } from '../proposals/storage.ts';
import { openStore, type Store } from '../learnings/store.ts';
import { finalizeDrafts, type SubmittedDraft } from '../proposals/finalize.ts';
import { removeStatedContent } from './stated/model-overlap.ts';
import { isTeamDuplicate } from './team-duplicates.ts';

/** The stores, proposals and counts that one analysis run reads and updates. */
export class AnalysisContext {
  readonly context: StepContext;
  readonly store: Store;
  readonly readTeamEntries: TeamEntryReader;
  readonly counts: Counts = {};
  /** Every stored proposal. */
  readonly proposals: Proposal[];
  readonly #decidedKeys: Set<string>;
  readonly #createdIds = new Set<string>();
  #activityBySession: Map<string, Activity[]> | undefined;
  pending: Proposal[];
  state: AnalysisState;

  constructor(context: StepContext) {
    this.context = context;
    this.store = openStore(context);
    this.readTeamEntries = createTeamEntryReader(context, this.store);
    this.proposals = readProposals(context.home);
    this.pending = filterPending(this.proposals, this.store);
    this.state = readAnalysisState(context.home);
    const decidedProposals = this.proposals.filter(
      ({ id }) => (this.store.getDecision(id)?.fate ?? 'deferred') !== 'deferred',
    );
    this.#decidedKeys = new Set(decidedProposals.map(getContentKey));
  }

  incrementCount(key: string, amount = 1): void {
    if (amount > 0) addCount(this.counts, key, amount);
  }

  updateState(update: (state: AnalysisState) => Partial<AnalysisState>): void {
    this.state = updateAnalysisState(this.context.home, update);
  }

  /** The stored calls and prompts of `session`. The activity is read on first use. */
  listSessionActivity(session: string): Activity[] {
    const { home, isIncremental } = this.context;
    this.#activityBySession ??= Map.groupBy(readActivity(home, { recentOnly: isIncremental }), (row) => row.session);
    return this.#activityBySession.get(session) ?? [];
  }

  discardProposals(proposals: readonly Proposal[], reason: string): void {
    if (proposals.length === 0) return;
    runTransaction(this.context, (writer) => {
      for (const proposal of filterPending(proposals, writer.store))
        recordNegativeDecision(writer, proposal, { fate: 'discarded', reason }, { actor: 'auto' });
    });
    this.pending = this.pending.filter((proposal) => !proposals.includes(proposal));
  }

  /** Finalizes and saves the `ready` drafts and `additionalDrafts`. Idempotent after a crash. */
  proposeDrafts(additionalDrafts: readonly SubmittedDraft[] = []): void {
    const drafts = [...this.state.ready, ...additionalDrafts];
    if (drafts.length === 0) return;
    const { home, run, day, now } = this.context;
    const options = {
      store: this.store,
      pending: this.pending,
      runMetadata: { run, day, now: now() },
      listSessionActivity: this.listSessionActivity.bind(this),
    };
    const distinctDrafts = drafts.flatMap((draft) => removeStatedContent(draft, this.proposals, this.store) ?? []);
    this.incrementCount('dropped.already_known', drafts.length - distinctDrafts.length);
    const { proposals, dropped } = finalizeDrafts(distinctDrafts, options);
    const undecidedProposals = proposals.filter((proposal) => !this.#decidedKeys.has(getContentKey(proposal)));
    const newProposals = undecidedProposals.filter((proposal) => !isTeamDuplicate(proposal, this.readTeamEntries));
    const savedProposals = saveProposals(home, newProposals);
    this.updateState(() => ({ ready: [] }));
    this.proposals.push(...savedProposals);
    this.pending = filterPending([...this.pending, ...savedProposals], this.store);
    for (const { id } of savedProposals) this.#createdIds.add(id);
    this.counts.proposals = this.pending.filter(({ id }) => this.#createdIds.has(id)).length;
    for (const { reason } of dropped) this.incrementCount(`dropped.${reason}`);
    this.incrementCount('dropped.exported_by_teammate', undecidedProposals.length - newProposals.length);
    this.incrementCount('dropped.already_decided', proposals.length - undecidedProposals.length);
  }
}

function getContentKey({ kind, project, targets, lesson, evidence }: Draft): string {
  return createHashId(kind, project, targets, lesson?.content, evidence.map(({ record }) => record).sort());
}
