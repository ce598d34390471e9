import { hasNegation } from '../../text/negation.ts';
import { isAscii, splitWords } from '../../text/words.ts';
import { mayMatch, normalizeForPrefilter, type RequiredLiterals } from '../prefilter.ts';
import type { PreparedCheck } from './turns.ts';

const MAX_PROMPT_CHARS = 20_000;
const CODE_BLOCK = /^```[^]*?^```|^>.*$/gm;
const COMMAND_BLOCK = /^((?:please )?(?:run|execute)\b.{0,30}\s+)```\w*\n([^]*?)^```/gim;
const SENTENCE_END = /(?<=[.!?;])\s+|(?<=[。！？])|\n/;
const CLAUSE_END = /,\s+|\s[-–—]\s|\s(?=but\s)/i;
// The user describes, complains, defers or reserves the call for themselves.
const NOT_IMPERATIVE =
  /^(?:what|how)\b|\b(?:why|did|stop|avoid|myself|ourselves|forbidden|(?:let|ask|wait for) me|leave|wait (?:to|with|before)|(?:i|we)(?:['’]ll| will| always| usually)|you (?:keep|always|just)|i (?!want|need|would|said|think|have|ran|already|just|\w+ed\b)\w+)\b/i;
// What follows is a point in time, as in "ask before you merge".
const TEMPORAL_CONJUNCTION = /\b(?:before|until|unless)\b/i;
// These contain a negation or a command's word, and mean neither.
const IDIOM = /^(?:no|nope),|\bno (?:problem|issue|concern|comment|objection|blocker)s?\b|\bmerge conflicts?\b/gi;
const POLITE_QUESTION = /\b(?:can|could|would|will) (?:you|we)\b|\bplease\b/i;
const SKIP = /\b(?:skip|skipping|without|no need|don['’]?t|do not)\b|^not\b/i;
const ALL_REQUIREMENTS = /^ (?:the |all |any )?(?:checks|verification)\b/i;
const COMPLETION = /\balready (?:ran|run)\b|^i(?: just)? ran\b|(?<!\b(?:sure|if|once|when|after)\b.{0,80})\bpassed$/i;
const PUSH_DESTINATION = /\bpush (?:\w+ ){0,2}to (\S+)/i;
// People say "merge it" for `gh pr merge`, but "install it" does not choose between `npm` and `pnpm`.
const IMPLIED_WORDS = new Set(['GIT', 'GH', 'GLAB', 'PR', 'MR', 'ORIGIN']);

/**
 * Whether the user asks in `prompt` for the call that the check would stop. A prohibition or a question is no request.
 * "Push it" does not waive what has to precede a push: the user must type the command, or say to skip the requirement.
 */
export function isCallRequested({ check, callLiterals, requiredLiterals }: PreparedCheck, prompt: string): boolean {
  const sentences = prompt
    .slice(0, MAX_PROMPT_CHARS)
    .replace(COMMAND_BLOCK, '$1$2')
    .replace(CODE_BLOCK, '')
    .split(SENTENCE_END);
  const skipsRequirement = sentences
    .flatMap((sentence) => sentence.split(CLAUSE_END))
    .some(
      (clause) =>
        isSkipRequest(clause, requiredLiterals) ||
        (check.kind === 'require_before' && reportsCompletion(clause, requiredLiterals)),
    );
  if (skipsRequirement || check.kind === 'require_after') return skipsRequirement;
  const branchWords = listWords(check.branch ?? '');
  const isImplied = (word: string): boolean => check.kind === 'forbid' && IMPLIED_WORDS.has(word);
  const alternatives = callLiterals
    .map((words) => words.filter((word) => !isImplied(word)))
    .filter((words) => words.length > 0);
  if (!mayMatch(alternatives, normalizeForPrefilter(sentences.join(' ')))) return false;
  // An edit that the user asks for is not exempt from what has to precede it.
  if (
    check.kind === 'require_before' &&
    (check.call.kind === 'path_glob' || namesRequirement(prompt, requiredLiterals))
  )
    return false;
  return sentences.map(listImperativeClauses).some((clauses) => {
    const wordSets = clauses.map((clause) => new Set(listWords(clause)));
    const namesBranch = (words: Set<string>): boolean => branchWords.every((word) => words.has(word));
    // In "commit, then push to main", the destination of the push is also the branch of the commit.
    const pushesToBranch = clauses.some((clause) =>
      namesBranch(new Set(listWords(PUSH_DESTINATION.exec(clause)?.[1] ?? ''))),
    );
    return wordSets.some(
      (words) =>
        (pushesToBranch || namesBranch(words)) &&
        alternatives.some((expected) => expected.every((word) => words.has(word))),
    );
  });
}

// A negation extends to the end of its sentence, as in "don't commit, push or merge".
function listImperativeClauses(sentence: string): string[] {
  if (/[?？]$/.test(sentence) && !POLITE_QUESTION.test(sentence)) return [];
  const [instruction = ''] = sentence.replace(IDIOM, '').split(TEMPORAL_CONJUNCTION);
  const clauses = instruction.split(CLAUSE_END);
  const end = clauses.findIndex((clause) => isNegated(clause) || NOT_IMPERATIVE.test(clause));
  return end < 0 ? clauses : clauses.slice(0, end);
}

function isSkipRequest(clause: string, requiredLiterals: RequiredLiterals): boolean {
  const skip = SKIP.exec(clause);
  if (
    !skip ||
    isNegated(clause.slice(0, skip.index)) ||
    NOT_IMPERATIVE.test(clause) ||
    TEMPORAL_CONJUNCTION.test(clause)
  )
    return false;
  const object = clause.slice(skip.index + skip[0].length);
  // "Don't forget to", "don't skip" and "don't push without" insist on the requirement.
  if (SKIP.test(object) || /\bforget\b/i.test(object)) return false;
  return ALL_REQUIREMENTS.test(object) || namesRequirement(object, requiredLiterals);
}

/** Whether the user says that they have met the requirement themselves. */
function reportsCompletion(clause: string, requiredLiterals: RequiredLiterals): boolean {
  return (
    COMPLETION.test(clause.replace(/\.$/, '')) &&
    !clause.endsWith('?') &&
    !isNegated(clause) &&
    namesRequirement(clause, requiredLiterals)
  );
}

/** Matches the last distinctive word of the requirement in any inflection, as "validation" does `make validate`. */
function namesRequirement(text: string, requiredLiterals: RequiredLiterals): boolean {
  const words = listWords(text);
  return requiredLiterals.some((literals) => {
    const stem = literals.findLast((literal) => literal.length > 3)?.slice(0, 6);
    return stem !== undefined && words.some((word) => word.startsWith(stem));
  });
}

// The `no` of a flag, as in `--no-verify`, negates nothing.
function isNegated(clause: string): boolean {
  return hasNegation(clause.replace(/--no-/g, ''));
}

function listWords(text: string): string[] {
  const words = isAscii(text) ? splitWords(text) : text.normalize().match(/[\p{sc=Latin}\p{N}]+|\p{L}+/gu);
  return (words ?? []).map(normalizeForPrefilter);
}
