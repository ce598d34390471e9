// Recognizes forgotten material by the ids and salted hashes that `forget` transactions keep.
import { createHashId } from '../base/hash.ts';
import type { Transaction } from '../domain/transaction.ts';
import { normalizeContent } from '../text/normalize-content.ts';

export function hashContent(salt: string, content: string): string {
  return createHashId(salt, normalizeContent(content));
}

export function listForgets(transactions: readonly Transaction[]): Transaction[] {
  return transactions.filter(({ forgets }) => forgets);
}

/** Whether `content` is any version of a learning that one of `forgets` erased. */
export function isForgottenContent(forgets: readonly Transaction[], content: string): boolean {
  return forgets.some(({ scope }) => scope?.contents?.includes(hashContent(scope.salt, content)));
}

export function isForgottenProject({ scope }: Transaction, project: string): boolean {
  return scope !== undefined && scope.projects.length > 0 && scope.projects.includes(createHashId(scope.salt, project));
}

/** Whether one of `forgets` names the session or record, or names the project and was made at or after `at`. */
export function isForgottenOccurrence(
  forgets: readonly Transaction[],
  { project, at, session = '', record = '' }: { project: string; at: string; session?: string; record?: string },
): boolean {
  return forgets.some(
    (forget) =>
      forget.scope?.sessions.includes(session) ||
      forget.scope?.records.includes(record) ||
      (Date.parse(at) <= Date.parse(forget.at) && isForgottenProject(forget, project)),
  );
}
