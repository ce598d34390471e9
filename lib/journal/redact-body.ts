import type { Learning } from '../domain/learning.ts';
import { MAX_LEARNING_CHARS } from '../domain/limits.ts';
import type { Matcher } from '../domain/matcher.ts';
import type { TransactionBody } from '../domain/transaction.ts';
import { truncateEnd } from '../text/truncate.ts';
import { redactSecrets } from '../text/redact.ts';

/**
 * `body` without the secrets that the current rules recognize. Journal lines are hashed and never rewritten, and may
 * come from a version with other rules, so every reader of the store gets this view of them.
 */
export function redactBody<T extends Partial<TransactionBody>>(body: T): T {
  const { changes, note, settles } = body;
  return {
    ...body,
    ...(changes && {
      changes: changes.map(({ id, before, after }) => ({
        id,
        before: before && redactLearning(before),
        after: after && redactLearning(after),
      })),
    }),
    ...(note && { note: redactSecrets(note) }),
    ...(settles && { settles: settles.map(redactContent) }),
  };
}

function redactLearning(learning: Learning): Learning {
  const content = redactContent(learning.content);
  if (content === learning.content && !learning.evidence.some(({ text }) => hasSecret(text))) return learning;
  const evidence = learning.evidence.map((quote) => ({ ...quote, text: redactSecrets(quote.text) }));
  const [trigger, mistake] = [dropIfSecret(learning.trigger), dropIfSecret(learning.mistake)];
  const { check, check_status: _status, ...unchecked } = learning;
  const checkMatchers = check ? [check.call, ...('required' in check ? [check.required] : [])] : [];
  const retained = checkMatchers.every(dropIfSecret) ? learning : unchecked;
  return { ...retained, content, evidence, trigger, mistake, guard: learning.guard && trigger !== null };
}

/** A marker can be longer than the secret that it replaces. */
function redactContent(content: string): string {
  return truncateEnd(redactSecrets(content), MAX_LEARNING_CHARS);
}

/** A marker inside a pattern would change what it matches. */
function dropIfSecret(matcher: Matcher | null): Matcher | null {
  return matcher && [matcher.value].flat().some(hasSecret) ? null : matcher;
}

function hasSecret(text: string): boolean {
  return redactSecrets(text) !== text;
}
