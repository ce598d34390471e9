import { isDeepStrictEqual } from 'node:util';
import type { Activity } from '../domain/activity.ts';
import type { Check } from '../domain/check.ts';
import type { Learning } from '../domain/learning.ts';
import { MAX_LEARNING_CHARS } from '../domain/limits.ts';
import type { Matcher } from '../domain/matcher.ts';
import type { Draft, LearningContent } from '../domain/proposal.ts';
import { mergeQuotes, type Quote } from '../domain/quote.ts';
import { appliesToProject } from '../domain/scope.ts';
import { truncateEnd, collapseWhitespace } from '../text/truncate.ts';
import { looksLikeInstruction } from '../text/neutralize.ts';
import { sanitizeText, redactText } from '../text/redact.ts';
import { compileMistake, compileTrigger } from '../triggers/compile.ts';
import { compileMatcher, validateMatcher } from '../triggers/matcher.ts';
import { filterSupportingQuotes } from './supporting-quotes.ts';

export type DraftValidationError =
  'invalid' | 'too_long' | 'no_evidence' | 'instruction_text' | 'unvouched_url' | 'unvouched_command';

export type SessionActivityReader = (session: string) => readonly Activity[];

const MAX_JUSTIFICATION_CHARS = 500;
const MAX_CATEGORY_CHARS = 60;
const HIDDEN_CHARACTERS = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu;
const URL_PATTERN = /(?:\b(?:https?|ftps?|wss?|ssh|git):\/\/|\bwww\.)[^\s<>"'`)\]，。]+/gi;
const SHELL = '(?:sudo(?: -\\w+)* )?(?:env )?(?:/[\\w/]*/)?(?:(?:ba|z|da|k|fi)?sh|iex)';
const PIPED_TO_SHELL = new RegExp(
  [
    `[^\\s|\`]{0,200} ?(?<!\\|)\\| ?${SHELL}\\b`,
    '\\b(?:curl|wget) [^|`]{0,200}\\| ?(?:sudo )?(?:python3?|node|perl|ruby)\\b',
    `\\b(?:${SHELL}(?: -c)?|eval|source) ["']?[$<]\\( ?(?:curl|wget)[^)]{0,200}`,
  ].join('|'),
  'gi',
);

/** Returns the sanitized `draft`, or the validation error found in its text and evidence. */
export function validateDraft(
  draft: Draft,
  targets: readonly Learning[],
  listSessionActivity: SessionActivityReader,
): Draft | DraftValidationError {
  const sanitized = draft.lesson && sanitizeContent(draft.lesson);
  if (sanitized?.content === '' || !Number.isFinite(draft.confidence)) return 'invalid';
  if (sanitized && sanitized.content.length > MAX_LEARNING_CHARS) return 'too_long';
  const evidence = selectEvidence(draft, sanitized?.content ?? targets[0]?.content ?? '');
  if (evidence.length === 0 && (draft.producer === 'model' || draft.producer === 'local')) return 'no_evidence';
  const unsafeReason = sanitized && findUnsafeContent(sanitized, evidence, targets);
  if (unsafeReason) return unsafeReason;
  const quoteTexts = [...evidence, ...targets.flatMap((target) => target.evidence)].map((quote) => quote.text);
  const getValidMatcher = (field: 'trigger' | 'mistake'): Matcher | null => {
    const matcher = sanitized?.[field];
    if (!matcher || targets.some((target) => isDeepStrictEqual(target[field], matcher))) return matcher ?? null;
    if (!isUsableMatcher(matcher)) return null;
    if ((quoteTexts.length > 0 ? quoteTexts : [sanitized.content]).some(compileMatcher(matcher))) return matcher;
    // A user who corrects the agent seldom names the file or command that the correction is about.
    const matchesRow = (field === 'trigger' ? compileTrigger : compileMistake)(matcher);
    const sessions = new Set(evidence.map(({ session }) => session));
    return sessions
      .values()
      .some((session) => listSessionActivity(session).some((row) => row.kind === 'call' && matchesRow(row)))
      ? matcher
      : null;
  };
  return {
    ...draft,
    lesson: sanitized && { ...sanitized, trigger: getValidMatcher('trigger'), mistake: getValidMatcher('mistake') },
    evidence,
    confidence: clampConfidence(draft.confidence),
    justification: truncateEnd(collapseWhitespace(sanitizeModelText(draft.justification)), MAX_JUSTIFICATION_CHARS),
  };
}

function sanitizeContent(learningContent: LearningContent): LearningContent {
  const category =
    truncateEnd(collapseWhitespace(sanitizeModelText(learningContent.category ?? '')), MAX_CATEGORY_CHARS) || null;
  return { ...learningContent, content: sanitizeModelText(learningContent.content), category };
}

export function clampConfidence(confidence: number): number {
  return Math.min(10, Math.max(1, Math.floor(confidence)));
}

/**
 * Sanitizes model output for storage. Hidden characters are removed first: they can split a secret or an instruction.
 */
export function sanitizeModelText(text: string): string {
  return sanitizeText(text.replace(HIDDEN_CHARACTERS, '')).trim();
}

function selectEvidence({ evidence, project, producer }: Draft, subject: string): Quote[] {
  const scopedQuotes = mergeQuotes(evidence.filter((quote) => appliesToProject(project, quote.project)));
  return producer === 'model' || producer === 'mcp' ? filterSupportingQuotes(subject, scopedQuotes) : scopedQuotes;
}

function findUnsafeContent(
  { content, category }: LearningContent,
  evidence: readonly Quote[],
  targets: readonly Learning[],
): DraftValidationError | null {
  if ([content, collapseWhitespace(content), category ?? ''].some(looksLikeInstruction)) return 'instruction_text';
  const trustedTexts = [
    ...evidence.filter((quote) => quote.own_words).map((quote) => quote.text),
    ...targets.map((target) => target.content),
  ];
  const hasUnconfirmedMatch = (pattern: RegExp): boolean => {
    const confirmed = new Set(trustedTexts.flatMap((text) => findNormalizedMatches(text, pattern)));
    return findNormalizedMatches(content, pattern).some((match) => !confirmed.has(match));
  };
  if (hasUnconfirmedMatch(PIPED_TO_SHELL)) return 'unvouched_command';
  return hasUnconfirmedMatch(URL_PATTERN) ? 'unvouched_url' : null;
}

function findNormalizedMatches(text: string, pattern: RegExp): string[] {
  const matches = collapseWhitespace(text).match(pattern) ?? [];
  return matches.map((match) => match.replace(/[.,;:!?/]+$| /g, '').toLowerCase());
}

/** A refusal shows the agent both matchers of `check`, and tells it to run `required`. */
export function isSafeCheck(check: Check): boolean {
  const requiredText = check.kind === 'forbid' ? '' : String(check.required.value);
  return (
    [String(check.call.value), requiredText, check.branch ?? ''].every(
      (text) => sanitizeModelText(text) === text.trim(),
    ) && [PIPED_TO_SHELL, URL_PATTERN].every((pattern) => findNormalizedMatches(requiredText, pattern).length === 0)
  );
}

function isUsableMatcher(matcher: Matcher): boolean {
  const containsSecret = [matcher.value].flat().some((value) => redactText(value) !== value);
  return !containsSecret && validateMatcher(matcher) === null;
}
