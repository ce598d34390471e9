import * as z from 'zod';
import type { Learning } from '../../domain/learning.ts';
import type { Store } from '../../learnings/store.ts';
import { findLostFacts } from '../../text/facts.ts';
import { extractClaims, isReversal, splitByNegation } from '../corrections.ts';
import { type DetectedDraft, createDetectedDraft, mergeLearningContents, haveCompatibleMatchers } from '../detector.ts';
import { isMissingReference } from '../references/check.ts';
import { getContentChangeTime } from '../snapshot.ts';
import type { ReviewEntry } from './batches.ts';

const changeSchema = z.object({
  action: z.enum(['merge', 'shorten', 'correct', 'retire', 'discard', 'recategorise']),
  ids: z.array(z.string()),
  content: z.string().nullable(),
  category: z.string().nullable(),
  outdated_by: z.string().nullable(),
  reason: z.string(),
  confidence: z.number(),
});
type ReviewChange = z.infer<typeof changeSchema>;

export const reviewResponseSchema = z.object({ changes: z.array(changeSchema), summary: z.string() });

export type RejectionReason = 'unknown_id' | 'invalid' | 'no_change' | 'loses_facts' | 'invents_facts' | 'no_grounds';

/** Validates the model's `change` against `batch`, and returns a draft or the rejection reason. */
export function validateReviewChange(
  change: ReviewChange,
  batch: readonly ReviewEntry[],
  store: Store,
): DetectedDraft | RejectionReason {
  const findEntry = (id: string | null): ReviewEntry | undefined => batch.find(({ learning }) => learning.id === id);
  const entries = [...new Set(change.ids)].map(findEntry);
  if (!entries.every((entry) => entry !== undefined)) return 'unknown_id';
  const sources = entries.map(({ learning }) => learning);
  const [first, ...others] = sources;
  const { action, confidence, reason } = change;
  if (!first || others.length > 0 !== (action === 'merge')) return 'invalid';
  if (others.some(({ project }) => project !== first.project) || !haveCompatibleMatchers(sources)) return 'invalid';

  if (action === 'discard') {
    const draft = { confidence, justification: reason, cites: [], kind: 'deprecate' as const };
    return first.source === 'user-stated' ? 'no_grounds' : createDetectedDraft(sources, draft);
  }

  const claimsOutdated = action === 'correct' || action === 'retire';
  const citedLearning = findEntry(change.outdated_by)?.learning;
  const newerLearning =
    claimsOutdated && citedLearning && canSupersede(citedLearning, first, store) ? citedLearning : undefined;
  if (claimsOutdated && !newerLearning && !entries[0]?.checks.some(isMissingReference)) return 'no_grounds';
  const commonFields = { confidence, justification: reason, cites: newerLearning ? [newerLearning.id] : [] };
  if (action === 'retire') return createDetectedDraft(sources, { ...commonFields, kind: 'deprecate' });

  const merged = mergeLearningContents(first, others);
  const content = action === 'recategorise' ? first.content : (change.content ?? '').trim();
  const learningContent = { ...merged, content, category: change.category?.trim() || merged.category };
  const isUnchanged = action !== 'merge' && content === first.content && learningContent.category === first.category;
  if (isUnchanged || (action === 'shorten' && content.length >= first.content.length)) return 'no_change';
  if (findLostFacts(content, joinContents(newerLearning ? [first, newerLearning] : sources)).length > 0)
    return 'invents_facts';
  if (!claimsOutdated && losesFacts(sources, content)) return 'loses_facts';
  return createDetectedDraft(sources, {
    ...commonFields,
    kind: action === 'merge' ? 'merge' : 'supersede',
    lesson: learningContent,
  });
}

function canSupersede(citedLearning: Learning, learning: Learning, store: Store): boolean {
  return (
    citedLearning !== learning &&
    citedLearning.project === learning.project &&
    getContentChangeTime(store, citedLearning) >= getContentChangeTime(store, learning)
  );
}

function losesFacts(sources: readonly Learning[], content: string): boolean {
  const sourceText = joinContents(sources);
  const hasNegation = (text: string): boolean => splitByNegation(text).denied.trim() !== '';
  const isReversed = extractClaims(content).some((claim) =>
    extractClaims(sourceText).some((earlier) => earlier.subject === claim.subject && isReversal(claim, earlier)),
  );
  return (
    findLostFacts(sourceText, content).length > 0 || hasNegation(sourceText) !== hasNegation(content) || isReversed
  );
}

function joinContents(learnings: readonly Learning[]): string {
  return learnings.map(({ content }) => content).join('\n');
}
