import type { CallActivity } from '../../../domain/activity.ts';
import { toOccurrence } from '../../../domain/evidence.ts';
import type { LearningContent } from '../../../domain/proposal.ts';
import type { Quote } from '../../../domain/quote.ts';
import { formatFailureText } from '../../../triggers/compile.ts';
import type { MistakeDescription } from '../learning-content.ts';

/** A mistake that recurs in one project and is not about the form of a shell command. */
export interface Finding {
  project: string;
  /** The calls that it wasted, oldest first. */
  calls: CallActivity[];
  evidence: Quote[];
  description: MistakeDescription;
  /** Null if another producer makes the learning. */
  lesson: LearningContent | null;
  /** Whether later calls show that `lesson` is false. */
  isObsolete?: boolean;
}

export function createCallQuote(call: CallActivity, { form, error }: MistakeDescription): Quote {
  const text = formatFailureText(form, error);
  return { ...toOccurrence(call), project: call.project, kind: 'episode', own_words: false, text };
}

/** It has no trigger, since no pattern of a call predicts these mistakes. */
export function createPitfall(content: string, mistake: LearningContent['mistake'] = null): LearningContent {
  return { type: 'pitfall', content, category: null, trigger: null, mistake };
}

/** The values of `Map.groupBy`, typed as non-empty. */
export function listGroups<T>(items: Iterable<T>, getKey: (item: T) => string): [T, ...T[]][] {
  return [...Map.groupBy(items, getKey).values()] as [T, ...T[]][];
}
