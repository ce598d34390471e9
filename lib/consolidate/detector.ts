import type { DetectorFinding } from '../domain/consolidation.ts';
import type { Learning } from '../domain/learning.ts';
import { type Draft, type LearningContent, toProposalTarget } from '../domain/proposal.ts';
import type { ConsolidationSnapshot } from './snapshot.ts';

/** A draft as a detector returns it. */
export type DetectedDraft = Omit<DetectorFinding, 'detector'>;

export interface Detector {
  name: string;
  detect(snapshot: ConsolidationSnapshot): DetectedDraft[] | Promise<DetectedDraft[]>;
}

type RequiredDraftFields = Pick<Draft, 'kind' | 'confidence' | 'justification'>;

/** Creates a draft for `targets`, which share a project. An add has no targets, and sets `fields.project`. */
export function createDetectedDraft(
  targets: readonly Learning[],
  fields: RequiredDraftFields & Partial<DetectedDraft>,
): DetectedDraft {
  return {
    project: targets[0]?.project ?? '',
    targets: targets.map(toProposalTarget),
    lesson: null,
    evidence: [],
    cites: [],
    model: null,
    prompt_hash: null,
    ...fields,
    producer: 'consolidate',
  };
}

/** Returns the content of `first`, with its null fields filled from `others`. */
export function mergeLearningContents(first: Learning, others: readonly Learning[] = []): LearningContent {
  const findFirstValue = <Key extends keyof LearningContent>(key: Key): LearningContent[Key] =>
    ([first, ...others].find((source) => source[key] !== null) ?? first)[key];
  const { type, content } = first;
  return {
    type,
    content,
    category: findFirstValue('category'),
    trigger: findFirstValue('trigger'),
    mistake: findFirstValue('mistake'),
  };
}

/** A learning has one `trigger` and one `mistake`, so merging different values would lose one. */
export function haveCompatibleMatchers(learnings: readonly Learning[]): boolean {
  return (['trigger', 'mistake'] as const).every(
    (key) => new Set(learnings.flatMap((learning) => (learning[key] ? JSON.stringify(learning[key]) : []))).size <= 1,
  );
}
