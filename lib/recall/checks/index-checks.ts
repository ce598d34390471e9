import { createHashId } from '../../base/hash.ts';
import type { Config } from '../../domain/config.ts';
import { isCheckEnforced } from '../../domain/enforcement.ts';
import type { Learning } from '../../domain/learning.ts';
import { prepareCheck } from '../../triggers/checks/evaluate.ts';
import { formatQuote } from '../frame.ts';
import type { IndexedCheck, IndexedLearning } from '../recall-index.ts';

const MAX_QUOTE_CHARS = 240;

/** Returns the enforced checks of `learnings`, whose entries in `notes` have the same ranks. */
export function indexChecks(
  learnings: readonly Learning[],
  notes: readonly IndexedLearning[],
  config: Pick<Config, 'enforcement'>,
): IndexedCheck[] {
  return learnings.flatMap((learning, rank) => {
    const { check } = learning;
    if (!check || !isCheckEnforced(learning, config)) return [];
    return {
      ...prepareCheck(check, learning.project),
      rank,
      learningKey: notes[rank]?.key ?? '',
      stateKey: createHashId(check),
    };
  });
}

/** The latest words of the user in `project` on which `learning` rests. Those of other projects stay private to them. */
export function formatUserQuote(
  { evidence, content }: Pick<Learning, 'evidence' | 'content'>,
  project: string,
): string | undefined {
  const quote = evidence
    .filter((candidate) => candidate.own_words && candidate.project === project)
    .sort((left, right) => left.at.localeCompare(right.at))
    .at(-1);
  return quote && quote.text !== content ? formatQuote(quote.text, MAX_QUOTE_CHARS) : undefined;
}
