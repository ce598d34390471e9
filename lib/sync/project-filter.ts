import type { Transaction, TransactionBody } from '../domain/transaction.ts';
import { isForgottenProject } from '../learnings/forgotten.ts';

export interface ProjectFilterResult {
  /** The hashes of the transactions that must not be sent. */
  withheldHashes: Set<string>;
  /** The learnings of the named projects that have a withheld change. */
  incompleteIds: string[];
}

/**
 * Selects the `unsent` transactions that are not about `projects` alone. `remoteIds` are the ids of the transactions
 * that the remote has.
 */
export function filterByProject(
  unsent: readonly Transaction[],
  projects: readonly string[],
  remoteIds: ReadonlySet<string>,
): ProjectFilterResult {
  const isSendable = (transaction: Transaction): boolean => {
    const { erases, body } = transaction;
    // An erasure must reach whatever was sent, whichever projects were named at that time.
    if (erases)
      return erases.some((id) => remoteIds.has(id)) || projects.some((name) => isForgottenProject(transaction, name));
    const mentionedProjects = body ? listMentionedProjects(body) : [];
    return mentionedProjects.length > 0 && mentionedProjects.every((name) => projects.includes(name));
  };
  const withheld = unsent.filter((transaction) => !isSendable(transaction));
  const incompleteIds = withheld
    .flatMap(({ body }) => body?.changes ?? [])
    .filter(({ before, after }) => [before, after].some((learning) => learning && projects.includes(learning.project)))
    .map(({ id }) => id);
  return { withheldHashes: new Set(withheld.map(({ hash }) => hash)), incompleteIds: [...new Set(incompleteIds)] };
}

function listMentionedProjects({ project, changes, rejected }: TransactionBody): string[] {
  const subjects = [...changes.flatMap(({ before, after }) => [before, after]), rejected];
  const sources = subjects.flatMap((subject) => (subject ? [subject, ...subject.evidence] : []));
  return [...(project === undefined ? [] : [project]), ...sources.map((source) => source.project)];
}
