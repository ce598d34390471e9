import { type Draft, draftSchema, type Proposal, getCreatedLearningId } from '../../domain/proposal.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import type { Store } from '../../learnings/store.ts';
import { attachCheck } from '../../proposals/attach-check.ts';
import type { SubmittedDraft } from '../../proposals/finalize.ts';
import { filterPending } from '../../proposals/storage.ts';
import { countSharedStems, getStems } from '../../text/stems.ts';

/**
 * Returns `draft` without the content that a `stated` proposal in `proposals` already took from the same turn, or null
 * if nothing remains. The model still retires what the rule contradicts, and may reword the stored rule, promote it, or
 * give it a check.
 */
export function removeStatedContent(
  draft: SubmittedDraft,
  proposals: readonly Proposal[],
  store: Store,
): SubmittedDraft | null {
  const { producer, kind, project, lesson, targets } = draft;
  if (producer !== 'model' || !lesson || project === GLOBAL_PROJECT) return draft;
  const statement = proposals.findLast(
    (proposal) => proposal.producer === 'stated' && isSameRule(draft, proposal, store),
  );
  if (!statement) return draft;
  const target = store.getHead(targets[0]?.id ?? '');
  const isPending = filterPending(proposals, store).includes(statement);
  if (kind !== 'supersede' || !target) return addCheckToStatement(draft, statement, isPending, store);
  if (target.content === getRuleContent(statement, store)) return draft;
  if (statement.targets.some(({ id }) => id === target.id))
    return addCheckToStatement(draft, statement, isPending, store);
  return { ...draft, kind: 'deprecate', lesson: null, confidence: statement.confidence, replaces: [] };
}

/** The draft that gives the rule of `statement`, pending or stored, the check of `draft`. Null if there is none to give. */
function addCheckToStatement(
  draft: SubmittedDraft,
  statement: Proposal,
  isPending: boolean,
  store: Store,
): SubmittedDraft | null {
  const { model, prompt_hash } = draft;
  const check = draft.lesson?.check;
  const { id, lesson, targets } = statement;
  if (lesson && isPending) {
    if (!check || lesson.check) return null;
    return { ...draftSchema.parse(statement), lesson: { ...lesson, check }, model, prompt_hash, replaces: [id] };
  }
  const learning = store.getHead(lesson ? getCreatedLearningId(id) : (targets[0]?.id ?? ''));
  return learning ? attachCheck({ ...draft, replaces: [] }, learning, check) : null;
}

/**
 * Whether `draft` cites the turn of `statement`, and contains all terms of its rule or is at least as close to the rule
 * as to the rest of that turn.
 */
function isSameRule({ evidence, lesson }: Draft, statement: Proposal, store: Store): boolean {
  const quote = evidence.find(({ record }) => statement.evidence.some((stated) => stated.record === record));
  if (!quote || statement.kind === 'deprecate') return false;
  const rule = getRuleContent(statement, store);
  const stems = getStems(lesson?.content ?? '');
  const ruleStems = getStems(rule);
  if (ruleStems.size > 0 && ruleStems.isSubsetOf(stems)) return true;
  return countSharedStems(stems, rule) >= countSharedStems(stems.difference(ruleStems), quote.text);
}

function getRuleContent({ lesson, targets }: Proposal, store: Store): string {
  return (lesson ?? store.getHead(targets[0]?.id ?? ''))?.content ?? '';
}
