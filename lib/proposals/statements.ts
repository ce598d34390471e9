import type { Learning } from '../domain/learning.ts';
import type { Draft } from '../domain/proposal.ts';
import type { Transaction } from '../domain/transaction.ts';
import { computeSimilarity } from '../text/similarity.ts';
import { hasSharedStem } from '../text/stems.ts';

const MIN_SAME_SUBJECT_SIMILARITY = 0.25;

type ProposedChange = Pick<Draft, 'evidence' | 'lesson'> & { producer?: Draft['producer'] | undefined };

/**
 * Whether the user stated `change`: it is an explicit rule, or a model's proposal with a user-authored quote that is
 * about each of `targets`.
 */
export function isUserStatement({ producer, evidence, lesson }: ProposedChange, targets: readonly Learning[]): boolean {
  if (producer !== 'model') return producer === 'stated';
  return evidence.some(
    ({ own_words, text }) => own_words && targets.every((target) => isAboutTarget(text, target, lesson)),
  );
}

/** `isUserStatement` for an applied change. The journal has no quotes for a model's eviction, so that is false. */
export function isStatedTransaction({ producer, body }: Transaction): boolean {
  const targets = body?.changes.flatMap(({ before }) => before ?? []) ?? [];
  const created = body?.changes.find(({ before }) => before === null)?.after ?? null;
  const inheritedRecords = new Set(targets.flatMap(({ evidence }) => evidence.map(({ record }) => record)));
  const evidence = created?.evidence.filter(({ record }) => !inheritedRecords.has(record)) ?? [];
  return isUserStatement({ producer, evidence, lesson: created }, targets);
}

/** "No, use spaces" shares no stem with "Indent with tabs", but the proposed `lesson` shares one with each. */
export function isAboutTarget(quoteText: string, target: Learning, lesson: Draft['lesson']): boolean {
  if (hasSharedStem(target.content, quoteText)) return true;
  return (
    lesson !== null &&
    computeSimilarity(lesson.content, target.content) >= MIN_SAME_SUBJECT_SIMILARITY &&
    hasSharedStem(lesson.content, quoteText)
  );
}
