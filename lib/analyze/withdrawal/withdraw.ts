import { createBatchId } from '../../domain/batch.ts';
import type { Learning } from '../../domain/learning.ts';
import {
  type Draft,
  type RunMetadata,
  type Proposal,
  createProposal,
  toProposalTarget,
} from '../../domain/proposal.ts';
import { isContentChange } from '../../domain/transaction.ts';
import { applyProposal } from '../../proposals/applier.ts';
import { recordNegativeDecision } from '../../proposals/decisions.ts';
import type { StoreWriter } from '../../learnings/transact.ts';
import type { Store } from '../../learnings/store.ts';
import { type GeneratedAdvice, WITHDRAWAL_REASONS, type WithdrawalReason } from './reasons.ts';

const GENERATING_PRODUCERS = new Set<Draft['producer'] | undefined>(['local', 'model', 'consolidate']);

/**
 * Retires or moves each generated learning that one of `WITHDRAWAL_REASONS` applies to, with no activation delay or
 * cap. Each has its own batch, so that a user can revert it individually. Returns the reason of each withdrawal.
 */
export function withdrawLearnings(writer: StoreWriter, runMetadata: RunMetadata): WithdrawalReason[] {
  const { store } = writer;
  return store.listHeads().flatMap((learning) => {
    // A learning whose replacement is pending activation is not active at its head, but is still delivered.
    const visible = store.getVisible(learning.id);
    if (learning.status !== 'active' && visible?.status !== 'active') return [];
    const producer = findGeneratingProducer(store, learning.id);
    if (!producer) return [];
    const advice = { ...learning, producer };
    const reason = findReason(advice, (candidate) => !wasRevertedByUser(store, learning.id, candidate));
    if (!reason) return [];
    const newProject = learning.status === 'active' ? reason.findNewProject?.(advice) : undefined;
    const proposal = createProposal(createWithdrawalDraft(advice, reason, newProject), runMetadata);
    // For a learning that is not visible yet, the applier keeps the activation delay of its creation.
    const effectiveAt = visible ? writer.now.toISOString() : undefined;
    applyProposal(writer, proposal, {
      actor: 'auto',
      batch: createBatchId(runMetadata.day, [proposal.id]),
      effectiveAt,
    });
    return [reason];
  });
}

/** Discards the `pending` proposals whose learning would be withdrawn. Returns the reason for each. */
export function discardProposals(writer: StoreWriter, pending: readonly Proposal[], day: string): WithdrawalReason[] {
  return pending.flatMap((proposal) => {
    const { id, kind, lesson, producer } = proposal;
    if (!lesson || kind === 'merge' || !GENERATING_PRODUCERS.has(producer)) return [];
    const advice = { ...proposal, content: lesson.content };
    // Integration already moves an `add` proposal to its source project.
    const reason = findReason(advice, ({ findNewProject }) => !findNewProject?.(advice));
    if (!reason) return [];
    recordNegativeDecision(
      writer,
      proposal,
      { fate: 'discarded', reason: reason.code },
      { actor: 'auto', batch: createBatchId(day, [id]) },
    );
    return [reason];
  });
}

function findReason(
  advice: GeneratedAdvice,
  isAllowed: (reason: WithdrawalReason) => boolean,
): WithdrawalReason | undefined {
  return WITHDRAWAL_REASONS.find((reason) => reason.appliesTo(advice) && isAllowed(reason));
}

/** Undefined when a user wrote or edited the learning, or one that it replaced. */
function findGeneratingProducer(store: Store, id: string): Draft['producer'] | undefined {
  const versions = store.listVersions(id);
  const producer = versions[0]?.transaction.producer;
  if (!GENERATING_PRODUCERS.has(producer) || versions.some(({ transaction }) => isContentChange(transaction)))
    return undefined;
  const predecessors = versions[0]?.learning.supersedes ?? [];
  return predecessors.every((predecessor) => findGeneratingProducer(store, predecessor)) ? producer : undefined;
}

function wasRevertedByUser(store: Store, id: string, { note }: WithdrawalReason): boolean {
  return store
    .listHistory(id)
    .some((transaction) => transaction.body?.note === note && store.findInverse(transaction)?.actor === 'person');
}

function createWithdrawalDraft(
  learning: Learning & GeneratedAdvice,
  { note }: WithdrawalReason,
  newProject: string | undefined,
): Draft {
  const { type, content, category, trigger, mistake, confidence, project, producer } = learning;
  const commonFields = {
    targets: [toProposalTarget(learning)],
    confidence,
    evidence: [],
    justification: note,
    model: null,
    prompt_hash: null,
  };
  return newProject
    ? {
        ...commonFields,
        kind: 'supersede',
        producer,
        project: newProject,
        lesson: { type, content, category, trigger, mistake },
      }
    : { ...commonFields, kind: 'deprecate', producer: 'local', project, lesson: null };
}
