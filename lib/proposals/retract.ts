import { createBatchId } from '../domain/batch.ts';
import type { Learning } from '../domain/learning.ts';
import { createProposal, type Draft, type Proposal, type RunMetadata, toProposalTarget } from '../domain/proposal.ts';
import type { Quote } from '../domain/quote.ts';
import { isContentChange } from '../domain/transaction.ts';
import type { Store } from '../learnings/store.ts';
import type { StoreWriter } from '../learnings/transact.ts';
import { applyProposal } from './applier.ts';
import { recordNegativeDecision } from './decisions.ts';

// It also identifies a retraction that a user reverted, so keep it stable.
const RETRACTION_NOTE = 'The turn that it came from was rewound, or was not written by you.';

/**
 * Discards the `pending` proposals, and retires the learnings, whose quotes all satisfy `isRetracted`. If such a learning
 * replaced another, that one's content is restored.
 */
export function retractLearnings(
  writer: StoreWriter,
  pending: readonly Proposal[],
  isRetracted: (record: string) => boolean,
  runMetadata: RunMetadata,
): void {
  const { store } = writer;
  const areAllRetracted = (quotes: readonly Quote[]): boolean =>
    quotes.length > 0 && quotes.every(({ record }) => isRetracted(record));
  const createMetadata = ({ id }: Proposal): { actor: 'auto'; batch: string } => ({
    actor: 'auto',
    batch: createBatchId(runMetadata.day, [id]),
  });
  for (const proposal of pending.filter(({ evidence }) => areAllRetracted(evidence)))
    recordNegativeDecision(writer, proposal, { fate: 'discarded', reason: 'retracted_turn' }, createMetadata(proposal));

  for (const learning of store.listHeads()) {
    if (learning.status !== 'active' || !learning.evidence.some(({ record }) => isRetracted(record))) continue;
    const predecessors = learning.supersedes.flatMap((id) => store.listVersions(id).at(-1)?.learning ?? []);
    const inheritedRecords = new Set(predecessors.flatMap(({ evidence }) => evidence.map(({ record }) => record)));
    const ownQuotes = learning.evidence.filter(({ record }) => !inheritedRecords.has(record));
    if (predecessors.length > 1 || !areAllRetracted(ownQuotes) || isConfirmedByUser(store, learning.id)) continue;
    const proposal = createProposal(createRetractionDraft(learning, predecessors[0]), runMetadata);
    // For a learning that is not visible yet, the applier keeps the activation delay of its creation.
    const effectiveAt = store.getVisible(learning.id) ? writer.now.toISOString() : undefined;
    applyProposal(writer, proposal, { ...createMetadata(proposal), effectiveAt });
  }
}

/** Whether a user accepted or edited the learning, or reverted its retraction. */
function isConfirmedByUser(store: Store, id: string): boolean {
  return store
    .listHistory(id)
    .some(
      (transaction) =>
        (transaction.actor === 'person' && (transaction.decision !== undefined || isContentChange(transaction))) ||
        transaction.body?.note === RETRACTION_NOTE,
    );
}

function createRetractionDraft(learning: Learning, predecessor: Learning | undefined): Draft {
  const { type, content, category, trigger, mistake, check, confidence } = predecessor ?? learning;
  return {
    kind: predecessor ? 'supersede' : 'deprecate',
    // With this producer `isWithdrawal` holds, so the rule can be learned again.
    producer: 'local',
    project: learning.project,
    targets: [toProposalTarget(learning)],
    lesson: predecessor ? { type, content, category, trigger, mistake, ...(check && { check }) } : null,
    confidence,
    evidence: [],
    justification: RETRACTION_NOTE,
    model: null,
    prompt_hash: null,
  };
}
