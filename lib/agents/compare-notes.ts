import type { Learning } from '../domain/learning.ts';
import { haveDifferentFacts } from '../text/facts.ts';
import { indexTexts } from '../text/similarity.ts';
import type { MarkdownNote } from './notes.ts';

const MIN_TOPIC_SCORE = 0.35;
const MIN_CORRECTION_SCORE = 0.5;

export interface NoteComparison {
  note: MarkdownNote;
  /** `disputed`: `learning` is inactive or contradicted, or its facts differ. `new`: no learning is similar to `note`. */
  status: 'confirmed' | 'disputed' | 'new';
  learning: Learning | null;
}

export function compareNotes(notes: readonly MarkdownNote[], learnings: readonly Learning[]): NoteComparison[] {
  const index = indexTexts(learnings, ({ content }) => content);
  return notes.map((note) => {
    const [bestMatch] = [note.description ?? '', note.body]
      .flatMap((text) => index.findNearest(text, 3).map((match) => ({ ...match, text })))
      .sort(
        (left, right) => right.score - left.score || Number(isDisputed(left.item)) - Number(isDisputed(right.item)),
      );
    if (!bestMatch || bestMatch.score < MIN_TOPIC_SCORE) return { note, status: 'new', learning: null };
    const isCorrected =
      bestMatch.score >= MIN_CORRECTION_SCORE && haveDifferentFacts(bestMatch.text, bestMatch.item.content);
    return {
      note,
      status: isDisputed(bestMatch.item) || isCorrected ? 'disputed' : 'confirmed',
      learning: bestMatch.item,
    };
  });
}

function isDisputed({ status, contradictions }: Learning): boolean {
  return status !== 'active' || contradictions > 0;
}
