import type { Check } from '../../domain/check.ts';
import type { Config } from '../../domain/config.ts';
import { type Proposal, toProposalTarget } from '../../domain/proposal.ts';
import { hasGlobalSupport, hasUserAuthoredQuote, mergeQuotes, type Quote } from '../../domain/quote.ts';
import { GLOBAL_PROJECT } from '../../domain/scope.ts';
import { findProjectTerms } from '../../evidence/project-terms.ts';
import { attachCheck } from '../../proposals/attach-check.ts';
import type { SubmittedDraft } from '../../proposals/finalize.ts';
import { parseModelCheck } from '../../proposals/model-check.ts';
import { resolveCitations } from './citation-ids.ts';
import { filterSupportingQuotes } from '../../proposals/supporting-quotes.ts';
import { toStoredQuote } from './quote-selection.ts';
import type { ReduceInput, ProposedChange, ReduceResponse } from './reduce-request.ts';
import type { CitableSource } from './related.ts';

export interface ReduceResult {
  drafts: SubmittedDraft[];
  /** The ids of the candidates that a draft cites or that were dismissed. The others get the state `waiting`. */
  consumedIds: Set<string>;
  dismissedLocalDrafts: Proposal[];
  /** One reason for each dropped proposal or check, and each dismissed candidate. */
  dropped: string[];
}

type DraftProvenance = Pick<SubmittedDraft, 'model' | 'prompt_hash'>;

/** Converts `response` to drafts. Only ids in `reduceInput` can be cited, and the quotes come from it. */
export function parseReduceResponse(
  response: ReduceResponse,
  reduceInput: ReduceInput,
  config: Config,
  provenance: DraftProvenance,
): ReduceResult {
  const result: ReduceResult = { drafts: [], consumedIds: new Set(), dismissedLocalDrafts: [], dropped: [] };
  for (const proposedChange of response.proposals) {
    const check = proposedChange.check && parseModelCheck(proposedChange.check);
    const draft = createDraft({ ...proposedChange, check }, reduceInput, config);
    if (typeof draft === 'string') {
      result.dropped.push(draft);
      continue;
    }
    if (proposedChange.check && !check) result.dropped.push('invalid_check');
    result.drafts.push({ ...draft, ...provenance });
    const sources = [
      ...resolveCitations(reduceInput.newCandidates, proposedChange.candidates),
      ...resolveCitations(reduceInput.earlierSources, proposedChange.candidates),
    ];
    for (const { id } of sources) result.consumedIds.add(id);
  }
  for (const { candidate, reason } of response.dismissed) {
    const localDraft = reduceInput.earlierSources.get(candidate)?.localDraft;
    const source = reduceInput.newCandidates.get(candidate) ?? localDraft;
    if (source === undefined || result.consumedIds.has(source.id)) continue;
    // A request that looks like a one-off is a habit if the user makes it again, so it keeps waiting.
    if (reason === 'one_off' && hasUserAuthoredQuote(source.evidence)) continue;
    result.consumedIds.add(source.id);
    if (localDraft) result.dismissedLocalDrafts.push(localDraft);
    result.dropped.push(reason);
  }
  return result;
}

function createDraft(
  proposedChange: Omit<ProposedChange, 'check'> & { check: Check | null },
  reduceInput: ReduceInput,
  config: Config,
): Omit<SubmittedDraft, keyof DraftProvenance> | 'no_evidence' | 'unknown_target' | 'invalid' {
  const { candidates, type, category, confidence, justification } = proposedChange;
  const newCandidates = resolveCitations(reduceInput.newCandidates, candidates);
  if (newCandidates.length === 0) return 'no_evidence';
  const target = proposedChange.kind === 'add' ? undefined : reduceInput.learnings.get(proposedChange.target ?? '');
  if (proposedChange.kind !== 'add' && !target) return 'unknown_target';
  const hasContent = proposedChange.kind === 'add' || proposedChange.kind === 'supersede';
  // A supersede without content changes only the matchers or the check.
  const content = proposedChange.content ?? (proposedChange.kind === 'supersede' ? target?.content : null);
  if (hasContent && !content) return 'invalid';

  const earlierSources = resolveCitations(reduceInput.earlierSources, candidates);
  // The local producer recognizes its learnings by their `mistake`, so a rewritten one keeps it.
  const localContent =
    target?.source === 'observed' ? target : earlierSources.find(({ localDraft }) => localDraft)?.localDraft?.lesson;
  const checkedLearning = proposedChange.content === null && proposedChange.check ? target : undefined;
  const trigger = proposedChange.trigger ?? checkedLearning?.trigger ?? null;
  const mistake = localContent?.mistake ?? proposedChange.mistake ?? checkedLearning?.mistake ?? null;
  const listQuotes = ({ evidence }: Pick<CitableSource, 'evidence'>): Quote[] =>
    evidence.map((quote) => toStoredQuote(quote, content ?? target?.content ?? ''));
  const projectQuotes = mergeQuotes(...[...earlierSources, ...newCandidates].map(listQuotes));
  const allQuotes = mergeQuotes(
    projectQuotes,
    ...resolveCitations(reduceInput.otherProjectSources, candidates).map(listQuotes),
  );
  const supportingQuotes = filterSupportingQuotes(content ?? '', allQuotes);
  const isGeneral =
    hasGlobalSupport(supportingQuotes, config) && findProjectTerms(content ?? '', supportingQuotes).length === 0;
  const isGlobal = proposedChange.scope === 'global' && hasContent && isGeneral;
  // A project's contradiction of a global learning becomes an `add` in that project.
  const overridesGlobal = proposedChange.kind === 'supersede' && target?.project === GLOBAL_PROJECT && !isGlobal;
  const changedLearning = overridesGlobal ? undefined : target;
  const project = changedLearning?.project ?? (isGlobal ? GLOBAL_PROJECT : reduceInput.project);
  // Other text may reverse the rule, so it has a check only if the model repeats it.
  const check = proposedChange.check ?? (content === target?.content ? target?.check : undefined);
  const draft: Omit<SubmittedDraft, keyof DraftProvenance> = {
    kind: overridesGlobal ? 'add' : proposedChange.kind,
    producer: 'model',
    project,
    targets: changedLearning ? [toProposalTarget(changedLearning)] : [],
    lesson: hasContent && content ? { type, content, category, trigger, mistake, ...(check && { check }) } : null,
    confidence,
    evidence: isGlobal ? allQuotes : projectQuotes,
    justification,
    replaces: earlierSources.filter(({ status }) => status === 'proposed').map(({ id }) => id),
  };
  const isRestated = draft.kind === 'verify' && project === reduceInput.project && hasUserAuthoredQuote(projectQuotes);
  return (isRestated && target && attachCheck(draft, target, proposedChange.check)) || draft;
}
