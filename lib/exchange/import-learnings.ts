import { statSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { createTeamEntryReader } from '../agents/team-entries.ts';
import type { Environment } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { createHashId } from '../base/hash.ts';
import type { Learning } from '../domain/learning.ts';
import { MAX_LEARNING_CHARS } from '../domain/limits.ts';
import type { Transaction } from '../domain/transaction.ts';
import { listForgottenIds } from '../learnings/forget.ts';
import { isForgottenContent, isForgottenOccurrence, listForgets } from '../learnings/forgotten.ts';
import type { StoreWriter } from '../learnings/transact.ts';
import { listAllLearnings } from '../learnings/listing.ts';
import { createSnapshotTransactions } from '../learnings/snapshot.ts';
import { appendInverse } from '../learnings/undo.ts';
import { listKnownProjects } from '../projects/names.ts';
import { isDuplicate, listVetoes } from '../proposals/veto-duplicates.ts';
import { matchesEntryText, toMarkId } from '../text/export-block.ts';
import { sanitizeText } from '../text/redact.ts';
import { validateCheck } from '../triggers/checks/validate.ts';
import { validateMatcher } from '../triggers/matcher.ts';

export interface SkippedItem {
  /** A file path, optionally followed by a line number or an id. */
  source: string;
  reason: string;
  message: string;
}

export interface ImportReport {
  imported: number;
  updated: number;
  proposals: number;
  skipped: SkippedItem[];
  /** The projects of imported learnings that have no known directory. */
  unknown_projects: string[];
}

export interface ImportedLearning {
  source: string;
  learning: Learning;
  /** When `learning` becomes active. */
  effectiveAt?: string | undefined;
  /** The version that is delivered until `effectiveAt`. */
  previous?: Learning | undefined;
  conflictingContents?: string[] | undefined;
  /** Whether it is imported as vetoed or reverted. */
  undone?: boolean | undefined;
  /** Whether it was derived from the current local version, so that importing it overwrites no local change. */
  isCurrent?: boolean;
}

/** Adds new learnings and updates imported ones, unless they were modified locally after their import. */
export function importLearnings(
  environment: Environment,
  writer: StoreWriter,
  incoming: readonly ImportedLearning[],
  skipped: readonly SkippedItem[],
): ImportReport {
  const { store, record } = writer;
  const report: ImportReport = { imported: 0, updated: 0, proposals: 0, skipped: [...skipped], unknown_projects: [] };
  const importedProjects = new Set<string>();
  const forgotten = listForgottenIds(store);
  const known = listAllLearnings(store);
  const ids = new Set(known.map(({ id }) => id));
  const contentKeys = new Set(known.map(getContentKey));
  const vetoed: Transaction[] = [];
  const forgets = listForgets(store.transactions);
  const vetoes = listVetoes(store);
  const readTeamEntries = createTeamEntryReader(environment, store);
  for (const original of incoming) {
    const item = removeForgottenQuotes(original, forgets);
    const { source, learning, effectiveAt, undone, isCurrent } = item;
    const { id, project } = learning;
    const last = store.listVersions(id).at(-1);
    const skipItem = (reason: string, message: string): number => report.skipped.push({ source, reason, message });
    const hasLostAllQuotes = learning.evidence.length === 0 && original.learning.evidence.length > 0;
    const isForgottenText =
      last?.learning.content !== learning.content && isForgottenContent(forgets, learning.content);
    const veto =
      ids.has(id) || undone ? undefined : vetoes.find((candidate) => isDuplicate(candidate.learning, learning));
    // An entry of the same id may be the user's own, from the home that the source is a backup of.
    const teamEntry =
      ids.has(id) || undone
        ? undefined
        : readTeamEntries(project).find(
            (entry) => entry.id !== toMarkId(id) && matchesEntryText(entry.text, learning.content),
          );
    if (forgotten.has(id) || hasLostAllQuotes || isForgottenText)
      skipItem('forgotten', 'It was erased with `dream forget`.');
    else if (last ? isUnchanged(last.learning, learning) : contentKeys.has(getContentKey(learning)))
      skipItem('already_imported', 'It is in the store already.');
    else if (veto) skipItem('vetoed', `It duplicates the vetoed learning ${veto.learning.id}.`);
    else if (teamEntry) skipItem('exported_by_teammate', `A teammate's entry in ${teamEntry.path} has this text.`);
    else if (ids.has(id) && (undone || !(isCurrent || last?.transaction.op === 'import')))
      skipItem('changed_here', `Learning ${id} was changed here, and stays as it is.`);
    else if (last) {
      const changes = [{ id, before: last.learning, after: learning }];
      record({ actor: 'person', op: 'import', effective_at: effectiveAt, project, changes });
      report.updated++;
    } else {
      const transaction = recordImport(writer, item);
      if (undone) vetoed.push(...transaction);
      importedProjects.add(project);
      report.imported++;
    }
  }
  // Done last, because each undo rebuilds the store's projection.
  for (const transaction of vetoed)
    appendInverse(writer, transaction, { op: 'veto', actor: 'person', batch: `undo-${transaction.id}` });
  return {
    ...report,
    unknown_projects: [...importedProjects.difference(new Set(listKnownProjects(environment.home)))],
  };
}

function removeForgottenQuotes(incoming: ImportedLearning, forgets: readonly Transaction[]): ImportedLearning {
  const removeQuotes = (learning: Learning): Learning => ({
    ...learning,
    evidence: learning.evidence.filter((quote) => !isForgottenOccurrence(forgets, quote)),
  });
  const { learning, previous } = incoming;
  return { ...incoming, learning: removeQuotes(learning), previous: previous && removeQuotes(previous) };
}

function recordImport(
  { record }: StoreWriter,
  { learning, effectiveAt, previous, conflictingContents, undone }: ImportedLearning,
): Transaction[] {
  if (!undone) {
    const entries = createSnapshotTransactions({
      ...learning,
      dwells_until: effectiveAt,
      previous,
      rival_wordings: conflictingContents,
    });
    return entries.map((entry) => record({ actor: 'person', op: 'import', ...entry }));
  }
  // Recorded as an applied proposal, because only the veto of a proposal stops it from being learned again.
  const importId = createHashId('import', learning.id);
  const decision = { proposal: importId, fate: 'applied', reason: null, eligibility: null } as const;
  const origin = { run: importId, batch: importId, producer: 'import', decision } as const;
  return createSnapshotTransactions(learning).map((entry) =>
    record({ actor: 'person', op: 'add', ...origin, ...entry }),
  );
}

export function validateMatchers(source: string, { trigger, mistake, check }: Learning): SkippedItem | undefined {
  const checkProblem = check && validateCheck(check);
  if (checkProblem) return { source, reason: 'bad_matcher', message: `Its check cannot be used: ${checkProblem}.` };
  const problem = [trigger, mistake].map((matcher) => matcher && validateMatcher(matcher)).find(Boolean);
  return problem
    ? { source, reason: 'bad_matcher', message: `Its trigger or mistake cannot be used: ${problem}.` }
    : undefined;
}

/** Returns `text` redacted and trimmed, or the reason why it cannot be stored. */
export function sanitizeImportedText(source: string, text: string): string | SkippedItem {
  const content = text.length > MAX_LEARNING_CHARS ? text : sanitizeText(text).trim();
  if (content === '') return { source, reason: 'empty', message: 'It has no text.' };
  if (content.includes('\0')) return { source, reason: 'not_text', message: 'It is not UTF-8 text. Save it as UTF-8.' };
  if (content.length <= MAX_LEARNING_CHARS) return content;
  return {
    source,
    reason: 'too_long',
    message: `It has ${content.length} characters; the limit is ${MAX_LEARNING_CHARS}. Split it.`,
  };
}

export function assertDirectory(path: string): void {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new DreamError('bad_path', `${path} is not a directory.`, 'Name the directory to import from.');
}

// A source without dates gets the time of each import.
function isUnchanged(stored: Learning, incoming: Learning): boolean {
  return isDeepStrictEqual(stored, { ...incoming, created_at: stored.created_at, last_verified: stored.last_verified });
}

function getContentKey({ project, content }: Learning): string {
  return `${project}\n${content}`;
}
