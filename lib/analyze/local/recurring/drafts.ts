import type { Config } from '../../../domain/config.ts';
import type { Learning } from '../../../domain/learning.ts';
import { getEvidenceScope, isWithinScope } from '../../../domain/location-scope.ts';
import { type Draft, toProposalTarget } from '../../../domain/proposal.ts';
import { countSessions, mergeQuotes } from '../../../domain/quote.ts';
import type { Store } from '../../../learnings/store.ts';
import { findRejection, listRejections } from '../../../proposals/rejections.ts';
import { formatCount } from '../../../text/display.ts';
import { createBaseDraft, isUneditedLocalLearning, wasWithdrawn } from '../drafts.ts';
import type { Finding } from './finding.ts';

/** Drafts that add new findings, and that revise, retire or verify the learnings of known ones. */
export function createFindingDrafts(findings: readonly Finding[], store: Store, config: Config): Draft[] {
  if (findings.length === 0) return [];
  const learnings = store
    .listHeads()
    .filter((learning) => learning.status === 'active' || !wasWithdrawn(learning, store));
  const liveIds = new Set(store.listLive(config).map(({ id }) => id));
  const rejections = listRejections(store);
  return findings
    .flatMap((finding): Draft[] => {
      const { project, lesson, evidence, isObsolete } = finding;
      if (!lesson) return [];
      const justification = `It happened in ${formatCount(countSessions(evidence), 'session')}.`;
      const draft = { ...createBaseDraft(project, mergeQuotes(evidence), justification), lesson };
      const matches = learnings.filter((learning) => describesFinding(learning, finding));
      if (matches.length === 0) return isObsolete ? [] : [{ ...draft, kind: 'add' }];
      const learning = matches.find(({ id, status }) => status === 'active' && store.getVisible(id));
      if (!learning) return [];
      const change = { ...draft, targets: [toProposalTarget(learning)] };
      // An active learning with a withdrawal in its history is one that the user restored.
      const isModifiable = isUneditedLocalLearning(learning, store) && !wasWithdrawn(learning, store);
      if (isObsolete) {
        const retirement = { ...change, lesson: null, justification: 'The call that failed has since worked.' };
        return isModifiable ? [{ ...retirement, kind: 'deprecate', evidence: learning.evidence }] : [];
      }
      const newQuotes = evidence.filter(({ at }) => learning.evidence.every((quote) => quote.at < at));
      if (newQuotes.length === 0) return [];
      if (isModifiable && learning.content !== lesson.content) return [{ ...change, kind: 'supersede' }];
      const scope = getEvidenceScope(learning);
      const needsVerify = !liveIds.has(learning.id) || newQuotes.some((quote) => !isWithinScope(quote, scope));
      return needsVerify ? [{ ...change, kind: 'verify', lesson: null, evidence: mergeQuotes(newQuotes) }] : [];
    })
    .filter((draft) => !findRejection(rejections, draft));
}

/** One call can show several findings, so an episode is identified by its text, and a typed turn by its record. */
function describesFinding(learning: Learning, { project, evidence }: Finding): boolean {
  return (
    learning.project === project &&
    learning.evidence.some((stored) =>
      evidence.some(({ own_words, record, text }) => (own_words ? record === stored.record : text === stored.text)),
    )
  );
}
