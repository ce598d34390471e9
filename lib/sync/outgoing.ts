import { basename } from 'node:path';
import type { Context } from '../domain/context.ts';
import type { Transaction } from '../domain/transaction.ts';
import { createPlaceholder, isComplete } from '../journal/placeholder.ts';
import { type Journal, type JournalLine, listErasedIds } from '../journal/read.ts';
import { serializeJournal } from '../learnings/erase-bodies.ts';
import { localizeProjects, readRootCommits } from '../learnings/namesakes.ts';
import { filterByProject } from './project-filter.ts';

export interface OutgoingChanges {
  /** The transactions that are missing on the remote and may be sent. */
  unsent: Transaction[];
  /** Every journal as the remote should have it, by name. */
  journals: Map<string, string>;
  /** The learnings of `sync_projects` with a change that is withheld, because it involves another project too. */
  incompleteIds: string[];
}

/** Compares the local `journals` with `remoteLines`, and applies `sync_projects` to what the remote lacks. */
export function collectOutgoingChanges(
  { home, config }: Pick<Context, 'home' | 'config'>,
  journals: readonly Journal[],
  remoteLines: readonly JournalLine[],
): OutgoingChanges {
  const transactions = listCompleteTransactions(journals.flatMap(({ lines }) => lines));
  const remoteTransactions = listCompleteTransactions(remoteLines);
  const remoteHashes = new Set(remoteTransactions.map(({ hash }) => hash));
  const missing = transactions.filter(({ hash }) => !remoteHashes.has(hash));
  const { withheldHashes, incompleteIds } = config.sync_projects
    ? filterByProject(
        localizeProjects(missing, readRootCommits(home)),
        config.sync_projects,
        new Set(remoteTransactions.map(({ id }) => id)),
      )
    : { withheldHashes: new Set<string>(), incompleteIds: [] };
  const erasedIds = listErasedIds(transactions);
  const toOutgoingLine = (line: JournalLine): JournalLine =>
    withheldHashes.has(line.transaction.hash) ? createPlaceholder(line) : line;
  return {
    unsent: missing.filter(({ hash }) => !withheldHashes.has(hash)),
    journals: new Map(
      journals.map(({ path, lines }) => [basename(path), serializeJournal(lines.map(toOutgoingLine), erasedIds)]),
    ),
    incompleteIds,
  };
}

function listCompleteTransactions(lines: readonly JournalLine[]): Transaction[] {
  return lines.filter(isComplete).map(({ transaction }) => transaction);
}
