import { buildAlternation } from '../../text/alternation.ts';

export const PROJECT_SCOPE =
  /\b(?:in|for|on|across|throughout) (?:this|our) (?:repo|repository|project|code ?base|monorepo)\b/i;
const MAX_BARE_REFERENCE_WORDS = 8;
const LITERAL = /`[^`]*`|"[^"]*"|“[^”]*”/g;
const CONTEXT_REFERENCE = new RegExp(
  buildAlternation([
    /\b(?:this|these|those)\b(?!\.\w| (?:repo|repository|project|code ?base|monorepo|machine)\b)/,
    /\b(?:do|does|doing|did|like|use|run|try|repeat|touch|about|with|of|for|on|in|to|from|at) that\b/,
    /\b(?:always|never|ever|don['’]t|not|on,?) (?!ensure|verify|check|assume|confirm|note)\w+ that\b|^that\b|\bthat(?: again\b|\W*$)/,
    /\b(?:do(?:ing)? (?:so|the same)|the same (?:way|thing|mistake)|as (?:above|before|discussed|I said))\b/,
    /\bthe (?:above|former|latter|(?:first|second|other|last) (?:one|option|approach))\b|\b(?:option|approach) [a-d1-4]\b/,
    /\b(?:what|(?:like|as|way)) (?:you|I|we) (?:just )?(?:did|said|told)\b|\b(?:in|over|from|go|to) there\b|\bthere\W*$/,
    /(?<!\p{L})(?:so etwas|sowas|das (?:nie|nicht|immer|so)|ça|cela|eso|esto|así|isso|assim|così|это|так)(?!\p{L})/u,
    /それ|これ(?!から)|そう|[这那][样个么种]|그렇게|이렇게|그거/,
  ]),
  'iu',
);
const PRONOUN = /\b(?:it|them|they)\b(?!['’])/i;
// A pronoun after one of these can refer to a noun of an earlier clause.
const CLAUSE_BOUNDARY = /\w \w+[,;.:] | [-–—] |\b(?:before|after|when|unless|if|and|because|until|without|so)\b/i;
const LEADING_MARKER = /^(?:from now on|going forward|in (?:the )?future|in this \w+)\W+/i;

/** Whether a session that has only `text`, and not the conversation around it, can tell what `text` refers to. */
export function isSelfContained(text: string): boolean {
  const prose = text.replace(LITERAL, 'literal');
  if (CONTEXT_REFERENCE.test(prose)) return false;
  const body = prose.replace(LEADING_MARKER, '');
  const pronounIndex = body.search(PRONOUN);
  return pronounIndex < 0 || CLAUSE_BOUNDARY.test(body.slice(0, pronounIndex));
}

/** Whether `text` consists of little more than a reference to the conversation, such as "never do that again". */
export function isBareReference(text: string): boolean {
  return text.split(/\s+/).length <= MAX_BARE_REFERENCE_WORDS && !isSelfContained(text);
}
