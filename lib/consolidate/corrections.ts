import { tokenizeText } from '../text/tokenize.ts';
import { splitSentences } from './normalize.ts';

const NEGATION = /\b(?:not|no|never|cannot|avoid|stop(?:ped)?|without|instead of|rather than|\w+n['’]t|dont)\b/i;
const PERMANENT_MARKER =
  /\b(?:from now on|going forward|no longer|any ?more|always|never|correction|we(?:['’]ve| have)? (?:now|stopped|switched|moved|migrated|replaced)|(?:is|are) now)\b/i;
const CHANGE_MARKER =
  /\b(?:now|no longer|any ?more|correction|we(?:['’]ve| have)? (?:stopped|switched|moved|migrated|replaced))\b/i;
const TRANSIENT_MARKER =
  /\?|\b(?:for now|this time|today|for this|in this case|yet|temporarily|if|unless|when|whether)\b/i;
const NON_SUBJECT_WORDS =
  /\b(?:from now on|going forward|no longer|any ?more|always|never|correction|actually|now|must|should|does|not|no|\w+n['’]t|dont)\b/gi;
const CLAUSE_END = /[,:()]|\s[-–—]+\s|\bbut\b/;
const NAME = '(?:the )?[`"]?([\\w@./+-]*\\w)[`"]?';
// The name must end its phrase: "don't use npm install -g" drops one form, not npm.
const PHRASE_END = '(?=$|[.,;:!)]| (?:any ?more|here|at all|and|but|[-–—])(?!\\S*\\w))';
const DROPPED_TOOL_PATTERNS = [
  `\\b(?:no longer|don['’]?t|do not|never|stop(?:ped)?) us(?:e|es|ing) ${NAME}${PHRASE_END}`,
  `\\buse \\S+?,? (?:and )?(?:not|instead of|rather than) ${NAME}${PHRASE_END}`,
  `\\bwe(?:['’]ve| have)? (?:switched|moved|migrated)(?: [\\w-]+){0,3}? from ${NAME} to\\b`,
  `\\bwe(?:['’]ve| have)? replaced ${NAME} with\\b`,
].map((pattern) => new RegExp(pattern, 'i'));
const PRONOUNS = new Set(['it', 'this', 'that', 'them', 'these', 'those', 'one']);
const MAX_SENTENCE_CHARS = 300;

/** The features of one English sentence that are used to detect contradictions. */
export interface Claim {
  /** The sorted tokens, without negations and numbers. Claims are compared only if their subjects are equal. */
  subject: string;
  /** The token after each negation. */
  negatedTokens: string;
  numbers: string;
  /** Whether the sentence states a permanent rule. */
  isPermanent: boolean;
  /** Whether the sentence announces a change. */
  announcesChange: boolean;
  /** A tool or service that the sentence says to stop using. */
  droppedTool: string | null;
}

/** Skips questions, conditions and one-time instructions. */
export function extractClaims(text: string): Claim[] {
  return splitSentences(text)
    .filter((sentence) => sentence.length <= MAX_SENTENCE_CHARS && !TRANSIENT_MARKER.test(sentence))
    .map(parseClaim);
}

function parseClaim(sentence: string): Claim {
  const tokenizeSubject = (text: string): string[] => tokenizeText(text.replace(NON_SUBJECT_WORDS, ' '));
  const terms = tokenizeSubject(sentence);
  const isNumber = (term: string): boolean => /^\d+$/.test(term);
  const [, ...negated] = sentence.split(NEGATION);
  return {
    subject: [...new Set(terms.filter((term) => !isNumber(term)))].sort().join(' '),
    negatedTokens: negated.map((rest) => tokenizeSubject(rest)[0] ?? '?').join(' '),
    numbers: terms.filter(isNumber).join(' '),
    isPermanent: PERMANENT_MARKER.test(sentence),
    announcesChange: CHANGE_MARKER.test(sentence),
    droppedTool: findDroppedTool(sentence),
  };
}

/** Whether `later`, which has the same subject, negates `earlier` or changes one of its numbers. */
export function isReversal(later: Claim, earlier: Claim): boolean {
  if (later.numbers === earlier.numbers) return later.negatedTokens !== earlier.negatedTokens;
  return (
    later.announcesChange &&
    later.negatedTokens === earlier.negatedTokens &&
    later.numbers !== '' &&
    earlier.numbers !== ''
  );
}

/** Lists the tools and services that `text` recommends, except those that it also negates. */
export function findRecommendedNames(text: string): string[] {
  const usagePattern = new RegExp(`\\b(?:us(?:e|es|ing)|prefer|with|via|through|in) ${NAME}`, 'gi');
  const { affirmed, denied } = splitByNegation(text);
  const negatedText = denied.toLowerCase();
  return [...affirmed.matchAll(usagePattern)]
    .filter(([phrase, name = '']) => /^(?:us|prefer)/i.test(phrase) || /^[A-Z]/.test(name) || phrase.includes('`'))
    .map(([, name = '']) => name.toLowerCase())
    .filter((name) => !negatedText.includes(name));
}

/** Splits each clause of `text` at its first negation. */
export function splitByNegation(text: string): { affirmed: string; denied: string } {
  const clauses = splitSentences(text).flatMap((sentence) => sentence.split(CLAUSE_END));
  const clauseParts = clauses.map((clause) => clause.split(NEGATION));
  return {
    affirmed: clauseParts.map(([before]) => before).join('\n'),
    denied: clauseParts.flatMap(([, ...after]) => after).join('\n'),
  };
}

function findDroppedTool(sentence: string): string | null {
  const name = DROPPED_TOOL_PATTERNS.map((pattern) => pattern.exec(sentence)?.[1]?.toLowerCase()).find(Boolean);
  return name && !PRONOUNS.has(name) ? name : null;
}
