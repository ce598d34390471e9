import { type KeywordMatcher, createKeywordMatcher } from './keywords.ts';
import { INSTRUCTION_KEYWORDS, neutralizeInstructions } from './neutralize.ts';
import { PERSONAL_RULES } from './personal-rules.ts';
import type { RedactionRule } from './redaction-rule.ts';
import { SECRET_RULES } from './secret-rules.ts';

type SecretListener = (secret: string) => void;

interface SanitizerPass {
  keywords: string[];
  apply(text: string, onSecret?: SecretListener): string;
}

const LOOKBEHIND_CHARS = 120;
const LOOKAHEAD_CHARS = 20;
const REDACTION_PASSES = [...SECRET_RULES, ...PERSONAL_RULES].map(
  (rule): SanitizerPass => ({ keywords: rule.keywords, apply: (text, onSecret) => applyRule(text, rule, onSecret) }),
);
const SECRET_PASSES = REDACTION_PASSES.slice(0, SECRET_RULES.length);
const SANITIZER_PASSES = [...REDACTION_PASSES, { keywords: INSTRUCTION_KEYWORDS, apply: neutralizeInstructions }];
// Built on first use: many commands load this module and sanitize nothing.
let matchKeywords: KeywordMatcher | undefined;

/**
 * Redacts and neutralizes untrusted `text` before it is stored or sent. Truncate afterwards: a partial key may not
 * match.
 */
export function sanitizeText(text: string): string {
  return applyPasses(text, SANITIZER_PASSES);
}

/** Replaces secrets and personal data with `[REDACTED:<kind>]`, and lone surrogates with U+FFFD. */
export function redactText(text: string): string {
  return applyPasses(text, REDACTION_PASSES);
}

/** Like `redactText`, but keeps personal data. `onSecret` receives each value that is replaced. */
export function redactSecrets(text: string, onSecret?: SecretListener): string {
  return applyPasses(text, SECRET_PASSES, onSecret);
}

function applyPasses(original: string, passes: readonly SanitizerPass[], onSecret?: SecretListener): string {
  matchKeywords ??= createKeywordMatcher(SANITIZER_PASSES.map(({ keywords }) => keywords));
  let text = original.toWellFormed();
  let passMask = matchKeywords(text);
  for (let index = 0; passMask >> index !== 0 && index < passes.length; index++) {
    if (((passMask >> index) & 1) === 0) continue;
    const replaced = (passes[index] as SanitizerPass).apply(text, onSecret);
    // An inserted marker can be a keyword of a later pass.
    if (replaced !== text) passMask = matchKeywords(replaced);
    text = replaced;
  }
  return text;
}

function applyRule(text: string, rule: RedactionRule, onSecret?: SecretListener): string {
  return text.replace(rule.pattern, (match: string, prefix: string, secret: string, offset: number) => {
    const end = offset + match.length;
    const before = text.slice(Math.max(0, offset - LOOKBEHIND_CHARS), offset + prefix.length);
    if (rule.confirm && !rule.confirm(secret, before, text.slice(end, end + LOOKAHEAD_CHARS))) return match;
    onSecret?.(secret);
    return `${prefix}[REDACTED:${rule.kind}]`;
  });
}
