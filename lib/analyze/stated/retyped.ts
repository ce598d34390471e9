import type { PromptActivity } from '../../domain/activity.ts';
import type { Evidence } from '../../domain/evidence.ts';
import type { Draft } from '../../domain/proposal.ts';
import { extractRelevantQuotes } from '../../proposals/supporting-quotes.ts';
import type { AnalysisContext } from '../context.ts';
import { findRepeatedPrompts } from '../local/repeated-prompts.ts';
import { isSelfContained } from './self-contained.ts';
import { createVerbatimDraft, isTypedTurn } from './verbatim-draft.ts';

const MIN_SESSIONS = 3;
const MAX_PENDING_PER_PROJECT = 5;
// Bounds the clustering time in a project with a long history.
const MAX_COMPARED_TURNS = 1000;
const RETYPED_CONFIDENCE = 5;

/** Returns drafts for the sentences that `evidence` has in `MIN_SESSIONS` sessions. */
export function createRetypedDrafts(analysis: AnalysisContext, evidence: readonly Evidence[]): Draft[] {
  const turnsByProject = Map.groupBy(evidence.filter(isTypedTurn), ({ project }) => project);
  return [...turnsByProject].flatMap(([project, turns]) => createProjectDrafts(analysis, project, turns));
}

function createProjectDrafts(analysis: AnalysisContext, project: string, turns: readonly Evidence[]): Draft[] {
  const isRetyped = (draft: Draft): boolean => draft.producer === 'retyped' && draft.project === project;
  const capacity = MAX_PENDING_PER_PROJECT - analysis.pending.filter(isRetyped).length;
  if (capacity <= 0) return [];
  const proposedQuotes = analysis.proposals.filter(isRetyped).flatMap(({ evidence }) => evidence);
  const proposedRecords = new Set([...analysis.state.stated_records, ...proposedQuotes.map(({ record }) => record)]);
  // The quoted turns may be older than the compared ones. As prompts, they still mark their cluster as proposed.
  const proposedPrompts = proposedQuotes.map(
    ({ record, session, at, text }): PromptActivity => ({ kind: 'prompt', record, session, at, project, text }),
  );
  const prompts = turns
    .slice(-MAX_COMPARED_TURNS)
    .flatMap(({ sightings, text }) =>
      sightings.map((occurrence): PromptActivity => ({ kind: 'prompt', ...occurrence, project, text })),
    );
  return findRepeatedPrompts([...proposedPrompts, ...prompts])
    .filter(({ text, sessionCount }) => sessionCount >= MIN_SESSIONS && !/[?？]/.test(text) && isSelfContained(text))
    .filter((sentence) => !sentence.prompts.some(({ record }) => proposedRecords.has(record)))
    .slice(0, capacity)
    .map(({ text, sessionCount, prompts: occurrences }) =>
      createVerbatimDraft({
        producer: 'retyped',
        project,
        content: text,
        evidence: occurrences.flatMap((prompt) =>
          extractRelevantQuotes(text, {
            id: prompt.record,
            kind: 'human_turn',
            project,
            text: prompt.text,
            context: '',
            own_words: true,
            sightings: [{ record: prompt.record, session: prompt.session, at: prompt.at }],
          }),
        ),
        confidence: RETYPED_CONFIDENCE,
        justification: `You typed this in ${sessionCount} sessions. Apply it if it is a standing rule.`,
      }),
    );
}
