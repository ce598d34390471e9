/** Replaces the output of a call that Dreaming's guard refused, which contains only delivered learnings. */
export const GUARD_REFUSAL_EXCERPT = "Refused by Dreaming's guard.";

// Each client puts its own prefix before the hook's reason.
const GUARD_REASON = /^(?:[^<]{0,300}\b(?:hook|PreToolUse|blocked|denied)\b[^<]{0,300})?<dreaming-notes>/i;

/** Whether `error`, a call's output or its stored excerpt, is a refusal by Dreaming's own guard. */
export function isGuardRefusal(error: string): boolean {
  return error === GUARD_REFUSAL_EXCERPT || GUARD_REASON.test(error);
}
