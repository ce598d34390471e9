import { buildAlternation } from '../../text/alternation.ts';
import { STANDING_MARKER } from '../../text/standing-markers.ts';
import { tokenizeText } from '../../text/tokenize.ts';
import { isBareReference, isSelfContained, PROJECT_SCOPE } from './self-contained.ts';

// A false positive is obeyed by every later session, so an ambiguous sentence is not a rule.

export interface DetectedRule {
  /** A substring of the turn. */
  content: string;
  /** False if `content` refers to the conversation, so that only a model can restate it. */
  isSelfContained: boolean;
}

const MAX_RULE_CHARS = 400;
// In a longer turn, "always" and "never" usually constrain the task that the turn describes.
const MAX_UNSCOPED_TURN_CHARS = 400;
const MIN_RULE_TERMS = 2;

const REMEMBER_PREFIX = /^\s*(?:please,? )?remember(?: this)?(?: for (?:the future|next time))?\s*[:：]\s*/i;
const REMEMBER_SUFFIX =
  /(?:[,;]|\s[-–—]+|(?<=[.!]))\s+(?:please,? )?remember (?:this|that)(?: for (?:the future|next time))?(?:,? please)?[.!\s]*$/i;
const RULE_KEYWORD = new RegExp(
  `${STANDING_MARKER}|always|ever\\b|remember|(?:every|each) time|${PROJECT_SCOPE.source}`,
  'iu',
);
const CODE_FENCE = /```[\s\S]*?(?:```|$)/g;
// A line that ends with a colon includes the list below it. An exception belongs to the sentence that it restricts.
const SENTENCE =
  /[^\n]*:(?:\n+[ \t]*(?:[-*•]|\d+[.)]) [^\n]+)+|\S(?:[^\n]*?(?:(?<!\b(?:e\.g|i\.e|etc|vs))[.!?]+(?=\s|$)(?!\s+(?:unless|except|but|only|instead)\b| [^.!?\n]{1,80} instead\b)|[。！？])|[^\n]*)/giu;
const LIST_MARKER = /^(?:[-*•]|\d+[.)]) /;
export const INTERJECTIONS =
  /^(?:(?:no|nope|yes|ok|okay|oh|and|also|but|so|btw|actually|again|thanks|important|note|(?:new )?rule|I (?:already )?told you|one more thing|by the way)(?:[,:!]+ | [-–—] )|(?:and|also|but|so|btw|ok) |(?:please )?remember(?:,| to| that)? )+/i;
const APPENDED_REQUEST = /(?:[,;]|\s[-–—])\s+(?:and |so |but )?(?:now|for now|next|meanwhile)\b.*/is;

// Verbs for the agent's own work. "Always show the total" specifies the program under development.
const WORK_VERBS = buildAlternation([
  /use|prefer|avoid|run|rerun|test|lint|format|build|rebuild|install|check|verify|validate|review|read|search|follow/,
  /commit|push|force[- ]?push|pull|merge|rebase|squash|amend|stash|stage|branch|tag|sign|bump|deploy|publish|release|git/,
  /ask|tell|answer|reply|respond|explain|mention|confirm|assume|guess|wait|skip|bypass|disable|suppress|mock|try/,
  /write|edit|modify|change|touch|delete|remove|add|create|update|regenerate|put|keep|leave|name|prefix|indent|document/,
  /hard-?code|include|import|work|make|do|start|restart|kill|activate|pin|pass|quote|wrap|open|give/,
]);
const DIRECTIVE_VERB = `(?:${WORK_VERBS})(?![\\w'’-]| (?:into|fails?|errors? out|is|was)\\b)`;
const ADDRESSEE =
  '(?:please,? |(?:I (?:want|need) you to|make sure (?:to|you)|be sure to) |you (?:should|must|need to|have to) )*';
const PROHIBITION = "(?:do not|don['’]?t|never|stop|(?:you|we) (?:should|must)(?: not|n['’]t))";
const FREQUENCY = "(?:always|never(?:,? ever)?|(?:do not|don['’]?t) ever)";
const OPENING_SCOPE = `(?:${PROJECT_SCOPE.source}[,:]? )?`;

const FREQUENCY_RULE = new RegExp(`^${ADDRESSEE}${FREQUENCY},? ${DIRECTIVE_VERB}`, 'i');
const CONDITIONAL_RULE = new RegExp(
  buildAlternation([
    new RegExp(
      `^(?:whenever|every time|each time) you (?:${WORK_VERBS}|finish)\\b[^,]*, ${ADDRESSEE}${DIRECTIVE_VERB}`,
    ),
    new RegExp(`^(?:when|whenever|before|after) (?:you |\\w+ing\\b)[^,]*, ${ADDRESSEE}${FREQUENCY} ${DIRECTIVE_VERB}`),
  ]),
  'i',
);
const SCOPED_RULE = new RegExp(
  `^${OPENING_SCOPE}${ADDRESSEE}(?:(?:we )?${FREQUENCY} (?!mind|seen|been|had|\\w+ed\\b)\\w|${PROHIBITION} (?:use|using|commit|push)\\b|we (?:only |do not |don['’]t )?(?:use|prefer) )`,
  'i',
);
const OPENING_MARKER = new RegExp(`^(?:please,? )?${STANDING_MARKER}[\\s,:，、]*(?:[-–—*•] |1[.)] )?`, 'iu');
const CLOSING_MARKER = new RegExp(` ${STANDING_MARKER}(?:,? please)?(?:[.!]*$|, )`, 'iu');
const DIRECTIVE = new RegExp(
  `^${OPENING_SCOPE}${ADDRESSEE}(?:(?:we(?:['’]ll| will| should| must)?|let['’]?s|you(?: can| may)?) )?(?:${FREQUENCY} \\w|${PROHIBITION} \\w|no \\w|(?:only |just )?${DIRECTIVE_VERB})`,
  'i',
);
// "In the future" also introduces plans and predictions, so it needs an imperative.
const FUTURE_MARKER = /future|forward/i;
const PLAN = /^(?:we|let['’]?s|you (?:can|may))\b(?! (?:always|never|use)\b)|^(?:add|build|make(?! sure)|create)\b/i;
const ENGLISH_MARKER = /^(?:please|from|henceforth|as a)/i;
const NON_DIRECTIVE = /^(?:I\b(?! (?:want|need|prefer|expect))|I['’]|it\b|users?\b)|\bwill\b|\b(?:should|must)\b/i;

export const TASK_SCOPE = new RegExp(
  buildAlternation([
    /\b(?:for now|right now|this time|this once|just once|today|tonight|tomorrow|temporarily|for the (?:moment|rest of))\b/,
    /\b(?:for|in|during) (?:this|the current) (?:task|session|chat|conversation|pr|change|branch|refactor\w*|feature|run|fix)\b/,
  ]),
  'i',
);
export const UNCERTAINTY = /[?？]|\b(?:maybe|perhaps|might|probably|I (?:think|guess|wonder)|kidding|until|yet)\b/i;
const REPORTED_TEXT =
  /:\s*$|\b(?:says?|said|reads|translate|rephrase|reword|proofread|the following|system prompt)\b|^[^"“”]*(?:["“][^"“”]*["”][^"“”]*)*["“][^"“”]*$/i;

/** Returns the standing rules that the typed `turn` states explicitly, in order. */
export function detectStatedRules(turn: string): DetectedRule[] {
  if (!RULE_KEYWORD.test(turn)) return [];
  if (REMEMBER_PREFIX.test(turn)) {
    const content = turn.replace(REMEMBER_PREFIX, '').trim();
    return /[\p{L}\p{N}]/u.test(content) ? [{ content, isSelfContained: !isBareReference(content) }] : [];
  }
  const markedText = turn.replace(REMEMBER_SUFFIX, '');
  if (markedText !== turn && markedText.match(SENTENCE)?.length === 1)
    return TASK_SCOPE.test(turn) ? [] : createRules(markedText.trim().replace(INTERJECTIONS, ''));

  const prose = turn.replace(CODE_FENCE, '```:');
  const allowsUnscopedRule = prose.length <= MAX_UNSCOPED_TURN_CHARS && !TASK_SCOPE.test(prose);
  return [...prose.matchAll(SENTENCE)].flatMap(({ 0: sentence, index }) => {
    const content = sentence.trim().replace(LIST_MARKER, '').replace(INTERJECTIONS, '').replace(APPENDED_REQUEST, '');
    if (content.length > MAX_RULE_CHARS || TASK_SCOPE.test(content)) return [];
    const isRule =
      hasStandingMarker(content) ||
      (PROJECT_SCOPE.test(content) && SCOPED_RULE.test(content)) ||
      (allowsUnscopedRule && (FREQUENCY_RULE.test(content) || CONDITIONAL_RULE.test(content)));
    return isRule && !REPORTED_TEXT.test(prose.slice(0, index)) ? createRules(content) : [];
  });
}

function hasStandingMarker(sentence: string): boolean {
  const [openingMarker] = OPENING_MARKER.exec(sentence) ?? [];
  const [marker] = openingMarker ? [openingMarker] : (CLOSING_MARKER.exec(sentence) ?? []);
  if (!marker) return false;
  const body = sentence.slice(openingMarker?.length ?? 0);
  if (FUTURE_MARKER.test(marker)) {
    // In "rename it so that it is clear in the future", the marker belongs to the subordinate clause.
    const isSubordinate = !openingMarker && /\b(?:so|to|that|which|because|in case|for)\b/i.test(body);
    return DIRECTIVE.test(body) && !PLAN.test(body) && !isSubordinate;
  }
  if (!openingMarker) return DIRECTIVE.test(body);
  return !ENGLISH_MARKER.test(marker) || DIRECTIVE.test(body) || !NON_DIRECTIVE.test(body);
}

function createRules(content: string): DetectedRule[] {
  const termCount = tokenizeText(content.replace(OPENING_MARKER, '')).length;
  if (UNCERTAINTY.test(content.replace(/`[^`]*`/g, '')) || content.endsWith(':') || termCount < MIN_RULE_TERMS)
    return [];
  return [{ content, isSelfContained: isSelfContained(content) }];
}
