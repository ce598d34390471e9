import { createNegationPattern, hasNegation } from './negation.ts';
import { STANDING_MARKER } from './standing-markers.ts';
import { tokenizeText } from './tokenize.ts';

// Words that do not change what a rule is about. In Japanese, hiragana carry the inflection.
const MODIFIERS = new RegExp(
  `${STANDING_MARKER}|\\b(?:in|for) (?:this|our) (?:repo|repository|project|codebase)\\b|(?<!\\p{L})(?:always|ever|only|again|any ?more|longer|must|should|than|immer|mehr|toujours|ne|plus|siempre|sempre|altijd|alltid|zawsze|всегда)(?!\\p{L})|总是|始终|[要请]`,
  'giu',
);
const HIRAGANA = /\p{Script=Hiragana}/gu;
const CLAUSE_END = /[,;:]\s|[.!](?:\s|$)|[，、。\n]|\s[-–—]\s|\bbut\b/i;
const CONDITION = /\b(?:in|inside|under|when|whenever|if|unless|except|without|before|after|while|during)\b.*/i;
const CHOICE = /\b(?:use|using|prefer|with|via) (?:the |an? )?[`"]?(.+?)[`"]?(?= (?:for|to|as|over|on|and)\b|$)/i;
const CHOICE_VERBS = new Set(tokenizeText('use using prefer via'));
// A project uses one member of each group for a given job.
const ALTERNATIVES = [
  'npm pnpm yarn bun',
  'pip uv poetry pipenv conda',
  'tabs spaces',
  'single double',
  'jest vitest mocha',
  'pytest unittest',
  'camelcase snake kebab',
].map((group) => new Set(tokenizeText(group)));

interface Clause {
  isNegated: boolean;
  /** The tokens of the main clause. */
  terms: string[];
  /** The tokens of the tool or style that the clause selects: "pnpm" in "install packages with pnpm". */
  choice: string[];
}

interface Rule {
  clauses: Clause[];
  /** The tokens that restrict where or when the rule applies. */
  condition: Set<string>;
  /** The tokens of the main clauses, except the choices. */
  subject: Set<string>;
}

/**
 * Whether the rule `later` reverses `earlier`, or selects another tool or number for the same job. Lexical, and biased
 * to false. A rule with a condition that `earlier` lacks is an exception, not a contradiction.
 */
export function contradictsRule(later: string, earlier: string): boolean {
  const [laterRule, earlierRule] = [parseRule(later), parseRule(earlier)];
  if (!laterRule.condition.isSubsetOf(earlierRule.condition)) return false;
  const isSameSubject =
    laterRule.subject.isSubsetOf(earlierRule.subject) || earlierRule.subject.isSubsetOf(laterRule.subject);
  return laterRule.clauses.some((left) =>
    earlierRule.clauses.some((right) => {
      if (left.isNegated !== right.isNegated) {
        // "Never push without asking" does not prohibit pushing.
        const isConditional = /\b(?:without|unless|except|before|until)\b/i.test(right.isNegated ? earlier : later);
        if (isConditional && laterRule.condition.size < earlierRule.condition.size) return false;
        return isEqual(left.terms, right.terms) || (isSameSubject && isEqual(left.choice, right.choice));
      }
      const isSameCondition = laterRule.condition.size === earlierRule.condition.size;
      return !left.isNegated && isSameSubject && isSubstitution(left, right, isSameCondition);
    }),
  );
}

function isSubstitution(left: Clause, right: Clause, isSameCondition: boolean): boolean {
  const added = left.terms.filter((term) => !right.terms.includes(term));
  const removed = right.terms.filter((term) => !left.terms.includes(term));
  if (added.length === 0 || removed.length === 0) return false;
  if (isSameCondition && [...added, ...removed].every(isNumber)) return true;
  return ALTERNATIVES.some((group) => added.some((term) => group.has(term)) && removed.some((term) => group.has(term)));
}

function parseRule(text: string): Rule {
  const fragments = text.replace(MODIFIERS, ' ').replaceAll(/ +/g, ' ').split(CLAUSE_END);
  const clauses = fragments.flatMap((fragment) => parseClauses(fragment.replace(CONDITION, '').trim()));
  const choices = new Set(clauses.flatMap(({ choice }) => choice));
  const isSubjectTerm = (term: string): boolean =>
    !choices.has(term) && !isNumber(term) && !ALTERNATIVES.some((group) => group.has(term));
  return {
    clauses,
    condition: new Set(fragments.flatMap((fragment) => listTerms(CONDITION.exec(fragment)?.[0] ?? ''))),
    subject: new Set(clauses.flatMap(({ terms }) => terms).filter(isSubjectTerm)),
  };
}

/** "Use pnpm instead of npm" has two clauses. Elsewhere a negation applies to the whole of `fragment`. */
function parseClauses(fragment: string): Clause[] {
  const parts = fragment.split(/(?<=\w \S+) (?:and )?(?=(?:instead of|rather|(?<!(?:do|is|are) )not|never) )/i);
  return parts.flatMap((part) => {
    const isNegated = hasNegation(part.replace(/\binstead(?! of)/i, ''));
    const affirmed = part.replace(createNegationPattern(), ' ').trim();
    const terms = listTerms(affirmed);
    const isElliptical = isNegated && terms.length === 1;
    const choice = isElliptical ? terms : listTerms(CHOICE.exec(affirmed)?.[1] ?? '');
    return terms.length === 0 ? [] : [{ isNegated, terms, choice }];
  });
}

function listTerms(text: string): string[] {
  return tokenizeText(text.replace(HIRAGANA, ' ')).filter((term) => !CHOICE_VERBS.has(term));
}

function isNumber(term: string): boolean {
  return /^\d+$/.test(term);
}

function isEqual(left: readonly string[], right: readonly string[]): boolean {
  return left.length > 0 && left.join(' ') === right.join(' ');
}
