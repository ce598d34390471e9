import type { Quote } from '../../domain/quote.ts';
import type { LoadedRule } from '../../agents/loaded-rules.ts';
import { isSubsumedBy } from '../../text/stems.ts';
import { indexTexts } from '../../text/similarity.ts';

/**
 * How a candidate relates to the rules that sessions already load. Only `known` is dropped: `differs` may
 * reverse or extend the rule, and `ignored` shows that the rule alone was ineffective.
 */
export type PrefilterResult =
  { verdict: 'new' } | { verdict: 'known' | 'differs' | 'ignored'; rule: LoadedRule; score: number };
export type Prefilter = (content: string, evidence: readonly Quote[]) => PrefilterResult;

export function createPrefilter(rules: readonly LoadedRule[], threshold: number): Prefilter {
  const index = indexTexts(rules, (rule) => rule.text);
  return (content, evidence) => {
    const [nearest] = index.findNearest(content, 1);
    if (!nearest || nearest.score < threshold || threshold > 1) return { verdict: 'new' };
    const match = { rule: nearest.item, score: nearest.score };
    const passages = [match.rule.text, ...match.rule.text.split(/(?<=[.!?]) /)];
    if (!passages.some((passage) => isSubsumedBy(content, passage))) return { verdict: 'differs', ...match };
    return { verdict: evidence.some(indicatesViolation) ? 'ignored' : 'known', ...match };
  };
}

function indicatesViolation({ own_words, kind }: Quote): boolean {
  return own_words || kind === 'friction' || kind === 'episode' || kind === 'struggle_arc';
}
