// A user also asks for a call by approving the agent's plan or question that names it.
import { memoizeResult } from '../../base/memoize.ts';
import { hasNegation } from '../../text/negation.ts';

/** The end of the agent's message that is searched for a plan. */
export const MAX_PLAN_CHARS = 400;

const MAX_APPROVAL_CHARS = 200;
const getAffirmationPattern = memoizeResult(
  () =>
    /^(?:y|yes|yep|yeah|ok|okay|sure|go ahead|go for it|proceed|approved?|confirm(?:ed)?|do it|please do|sounds good|lgtm|ja|oui|s[ií]|sim|да|はい|お願いします|好的?|네)(?![\p{L}\p{N}])/iu,
);
const RESERVATION = /\b(?:but|except|only|instead|myself|wait|leave|skip|i(?:['’]ll| will))\b|[?？]/i;
const OFFER_PHRASE =
  /\b(?:(?:shall|should|may|can) (?:i|we)|(?:do you )?want me to|would you like me to|i(?:['’]ll| will| can)|let me)\b/gi;

/** Whether `prompt` agrees without reservation. */
export function isApproval(prompt: string): boolean {
  const text = prompt.trim();
  return (
    text.length <= MAX_APPROVAL_CHARS &&
    getAffirmationPattern().test(text) &&
    !RESERVATION.test(text) &&
    !hasNegation(text)
  );
}

/** Whether the end of the agent's `message` asks the user something. */
export function isQuestion(message: string): boolean {
  return /[?？]/.test(message.slice(-MAX_PLAN_CHARS));
}

/** Rewrites the end of the agent's `message` as the instructions that an approval of it gives. */
export function toApprovedInstructions(message: string): string {
  if (!isQuestion(message)) return '';
  return message.slice(-MAX_PLAN_CHARS).replaceAll('```', '').replace(OFFER_PHRASE, '').replace(/[?？]/g, '.');
}
