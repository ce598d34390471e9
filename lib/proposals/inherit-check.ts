import { isDeepStrictEqual } from 'node:util';
import type { Check } from '../domain/check.ts';
import type { Learning } from '../domain/learning.ts';
import type { LearningContent, Proposal } from '../domain/proposal.ts';
import { contradictsRule } from '../text/contradiction.ts';
import { createNegationPattern } from '../text/negation.ts';
import { prepareCheck } from '../triggers/checks/evaluate.ts';
import { normalizeForPrefilter } from '../triggers/prefilter.ts';

const PERMISSION = /\b(?:may|can|allowed|fine|okay|ok|optional|free to|skip|only)\b/gi;

/**
 * A successor without a check keeps that of a source whose rule it only rewords. Any other change may reverse the rule.
 * An unchanged check keeps its status.
 */
export function inheritCheck(
  { check, content, trigger }: LearningContent,
  sources: readonly Learning[],
  producer: Proposal['producer'],
): Pick<Learning, 'check' | 'check_status'> {
  const candidates = sources.filter((source) => {
    if (!source.check) return false;
    if (check) return isDeepStrictEqual(source.check, check);
    if (source.content === content)
      return isDeepStrictEqual(source.trigger, trigger) || source.source === 'user-stated';
    return producer === 'consolidate' || (producer === 'model' && isRewording(content, source.content, source.check));
  });
  const source = candidates.find(({ check_status }) => check_status) ?? candidates[0];
  if (!source) return check ? { check } : {};
  return { check: source.check, ...(source.check_status && { check_status: source.check_status }) };
}

/** Whether `later` names all that `earlier` names of `check`, with no more or fewer negations and permissions. */
function isRewording(later: string, earlier: string, check: Check): boolean {
  const { callLiterals, requiredLiterals } = prepareCheck(check);
  const words = [...callLiterals, ...requiredLiterals].flat();
  const listNamed = (text: string): string[] => words.filter((word) => normalizeForPrefilter(text).includes(word));
  const earlierWords = new Set(listNamed(earlier));
  return (
    earlierWords.size > 0 &&
    earlierWords.isSubsetOf(new Set(listNamed(later))) &&
    [createNegationPattern(), PERMISSION].every(
      (pattern) => later.match(pattern)?.length === earlier.match(pattern)?.length,
    ) &&
    !contradictsRule(later, earlier)
  );
}
