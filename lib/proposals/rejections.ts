import { isDeepStrictEqual } from 'node:util';
import type { Learning } from '../domain/learning.ts';
import type { Matcher } from '../domain/matcher.ts';
import { type Draft, type ProposalKind, proposalKindSchema } from '../domain/proposal.ts';
import type { Quote } from '../domain/quote.ts';
import { appliesToProject } from '../domain/scope.ts';
import type { Change, Transaction } from '../domain/transaction.ts';
import { isWithdrawal } from '../domain/withdrawal.ts';
import { computeSimilarity } from '../text/similarity.ts';
import { isForgottenContent } from '../learnings/forgotten.ts';
import type { Store } from '../learnings/store.ts';

/** A change or learning that was rejected, vetoed, reverted or deprecated. */
export interface Rejection {
  kind: ProposalKind;
  project: string;
  targets: string[];
  content: string | null;
  mistake: Matcher | null;
  evidence: Quote[];
  at: string;
  /** Set for erased learnings, whose contents are known only by the hashes in this transaction. */
  erasure?: Transaction;
}

const MIN_REJECTED_SIMILARITY = 0.6;

export function listRejections(store: Store): Rejection[] {
  return store.transactions.flatMap((transaction): Rejection[] => {
    const { body, op, scope } = transaction;
    const undo = store.findInverse(transaction);
    const { at } = undo ?? transaction;
    // Content from an erased session or project may be learned again from other evidence.
    if (scope?.contents && scope.sessions.length + scope.projects.length === 0) {
      const subject = { project: '', targets: [], content: null, mistake: null, evidence: [] };
      return [{ kind: 'add', ...subject, at, erasure: transaction }];
    }
    const created = body?.changes.flatMap(({ before, after }) => (after && !before ? [after] : [])) ?? [];
    // No proposal exists for a learning that was added manually, imported, or restated by `dream forget`.
    if (undo && !transaction.decision && (undo.op === 'veto' || op === 'forget'))
      return created.map((learning) => ({ ...createLearningRejection(learning), at }));
    if (undo) return listUndoneSubjects(transaction).map((rejection) => ({ ...rejection, at }));
    if (body?.rejected) return [{ ...createDraftRejection(body.rejected), at }];
    if (op === 'forget')
      return created.flatMap((learning) =>
        learning.status === 'deprecated' ? [{ ...createLearningRejection(learning), at }] : [],
      );
    if (op !== 'deprecate' || isWithdrawal(transaction)) return [];
    return (body?.changes ?? []).flatMap(({ before }) => (before ? [{ ...createLearningRejection(before), at }] : []));
  });
}

/**
 * Finds the rejection that `draft` would circumvent: by similar content, or by shared evidence regardless of content.
 * A user-authored quote later than the rejection overrides it.
 */
export function findRejection(rejections: readonly Rejection[], draft: Draft): Rejection | undefined {
  return rejections.find((rejection) => {
    const isRestated = draft.evidence.some((quote) => quote.own_words && quote.at > rejection.at);
    if (rejection.erasure)
      return !isRestated && draft.lesson !== null && isForgottenContent([rejection.erasure], draft.lesson.content);
    if (draft.lesson && rejection.content !== null && draft.producer !== 'consolidate') {
      // The local producer's texts share a template, so only `mistake` distinguishes them.
      const isTemplated = draft.producer === 'local' && rejection.mistake !== null;
      const isSimilarText =
        !isTemplated && computeSimilarity(draft.lesson.content, rejection.content) >= MIN_REJECTED_SIMILARITY;
      const isSameMistake = rejection.mistake !== null && isDeepStrictEqual(rejection.mistake, draft.lesson.mistake);
      const scopesOverlap =
        appliesToProject(rejection.project, draft.project) || appliesToProject(draft.project, rejection.project);
      if (!isRestated && (sharesEvidence(rejection, draft) || (scopesOverlap && (isSimilarText || isSameMistake))))
        return true;
    }
    const targets = draft.targets.map((target) => target.id).sort();
    const isSameChange =
      rejection.kind === draft.kind && targets.length > 0 && isDeepStrictEqual(rejection.targets, targets);
    return isSameChange && !isRestated && (draft.kind !== 'verify' || sharesEvidence(rejection, draft));
  });
}

function sharesEvidence(rejection: Rejection, draft: Draft): boolean {
  const records = new Set(rejection.evidence.map((quote) => quote.record));
  return draft.evidence.some((quote) => records.has(quote.record));
}

type RejectionSubject = Omit<Rejection, 'at'>;

function createDraftRejection({ kind, project, targets, lesson, evidence }: Draft): RejectionSubject {
  const ids = targets.map((target) => target.id).sort();
  return { kind, project, targets: ids, content: lesson?.content ?? null, mistake: lesson?.mistake ?? null, evidence };
}

export function createLearningRejection({ project, content, mistake, evidence }: Learning): RejectionSubject {
  return { kind: 'add', project, targets: [], content, mistake, evidence };
}

function listUndoneSubjects({ op, decision, body }: Transaction): RejectionSubject[] {
  const kind = proposalKindSchema.safeParse(op).data;
  if (!kind || !decision || !body) return [];
  const sources = body.changes.flatMap((change) => change.before ?? []);
  const created = body.changes.find((change) => change.before === null)?.after;
  return [
    {
      kind,
      project: body.project ?? '',
      targets: sources.map((source) => source.id).sort(),
      content: created?.content ?? null,
      mistake: kind === 'add' ? (created?.mistake ?? null) : null,
      evidence: listAddedQuotes(body.changes, sources),
    },
  ];
}

function listAddedQuotes(changes: readonly Change[], sources: readonly Learning[]): Quote[] {
  const existingRecords = new Set(sources.flatMap((source) => source.evidence.map((quote) => quote.record)));
  return changes.flatMap(({ after }) => after?.evidence ?? []).filter((quote) => !existingRecords.has(quote.record));
}
