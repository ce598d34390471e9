// Decides when `dream learn` calls the model, and what a full queue keeps. A miss waits for the end of the session.
import type { Evidence } from '../domain/evidence.ts';

/** The number of waiting turns that justifies the fixed cost of a map and a reduce request. */
const MIN_GATHERED_TURNS = 20;

const RULE_WORDS = [
  "always|never|remember|from now on|going forward|in (?:the )?future|next time|(?:every|each) time|i (?:already )?(?:told|said)|i prefer|(?:why did|why do|why are) you|you (?:forgot|keep|should(?:n'?t| not| have)|must)|do(?:n'?t| not) (?:ever|use|add|commit|push|merge|run)|stop \\p{L}+ing",
  'immer|niemals|ab jetzt|merk dir',
  'toujours|jamais|désormais',
  'siempre|nunca|sempre|recuerda|a partir de (?:ahora|agora)',
  'всегда|никогда|запомни',
];
const RULE_PATTERN = new RegExp(`(?<!\\p{L})(?:${RULE_WORDS.join('|')})(?!\\p{L})`, 'iu');
// These scripts have no word boundaries.
const UNSPACED_RULE_PATTERN = /以后|以後|总是|永远|记住|不要|常に|必ず|今後|しないで|항상|절대|앞으로|하지 ?마/;
const OBJECTION_PATTERN = /^\W*(?:no|nope|wrong|nein|non|нет)[,.!]/i;

/** Whether `evidence` of a session that is still open should go to the model now. */
export function needsImmediateAnalysis(evidence: readonly Evidence[]): boolean {
  const turns = evidence.filter(({ kind }) => kind === 'human_turn');
  return turns.length >= MIN_GATHERED_TURNS || turns.some(({ own_words, text }) => own_words && looksLikeRule(text));
}

export function looksLikeRule(text: string): boolean {
  const normalized = text.replaceAll('’', "'");
  return [RULE_PATTERN, UNSPACED_RULE_PATTERN, OBJECTION_PATTERN].some((pattern) => pattern.test(normalized));
}
