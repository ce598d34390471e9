import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readInstructionFile } from '../agents/instruction-file.ts';
import { AGENTS } from '../agents/registry.ts';
import { deduplicateBy } from '../base/collections.ts';
import type { Environment } from '../base/environment.ts';
import { quoteShellArgument } from '../base/launchers.ts';
import { resolveOwnership } from '../learnings/export-ownership.ts';
import { listKnownIds } from '../learnings/known-ids.ts';
import type { Store } from '../learnings/store.ts';
import { readKnownDirectories } from '../projects/identity.ts';
import { resolveRealPath } from '../projects/repository.ts';
import {
  type ExportedEntry,
  hasConflictMarkers,
  matchesEntryText,
  parseExportedEntries,
  toMarkId,
} from '../text/export-block.ts';

/**
 * Describes each export block that has a merge conflict, or an entry whose learning was withdrawn or reworded. Entries
 * are named by id only, since their text may have been forgotten.
 */
export function describeOutdatedBlocks(environment: Environment, store: Store): string[] {
  const files = listInstructionPaths(environment)
    .map((path) => ({ path, text: readInstructionFile(path) }))
    .map((file) => ({ ...file, entries: parseExportedEntries(file.text) }))
    .filter(({ entries }) => entries.length > 0);
  if (files.length === 0) return [];
  const { isOwn } = resolveOwnership(environment.home, store);
  const idsByMarkId = new Map([...listKnownIds(store)].map((id) => [toMarkId(id), id]));
  const describeEntry = (entry: ExportedEntry): string[] => {
    const id = idsByMarkId.get(entry.id);
    if (id === undefined) return [];
    const learning = store.getVisible(id) ?? store.getHead(id);
    if (!learning) return [`${id} (vetoed, reverted or forgotten)`];
    if (learning.status !== 'active') return [`${id} (${learning.status})`];
    // A teammate may word a learning of the same id differently.
    return isOwn(entry) && !matchesEntryText(entry.text, learning.content) ? [`${id} (reworded)`] : [];
  };
  return files.flatMap(({ path, text, entries }) => {
    if (hasConflictMarkers(text)) return `The block in ${path} has an unresolved merge conflict.`;
    const ownItems = entries.filter(isOwn).flatMap(describeEntry).join(', ');
    const teamItems = entries.flatMap((entry) => (isOwn(entry) ? [] : describeEntry(entry))).join(', ');
    return [
      ownItems && `${path} holds outdated learnings: ${ownItems}. Run \`dream export ${quoteShellArgument(path)}\`.`,
      teamItems &&
        `${path} holds a teammate's copy of learnings that you withdrew: ${teamItems}. Only their export removes it.`,
    ].filter(Boolean);
  });
}

/** The existing instruction files of the user and of every known project directory. */
function listInstructionPaths(environment: Environment): string[] {
  const projectDirectories = Object.keys(readKnownDirectories(environment.home)).filter((path) => existsSync(path));
  const paths = AGENTS.flatMap((agent) => [
    ...[agent.getConfigDirectory(environment), ...projectDirectories].map((directory) =>
      join(directory, agent.instructionFileName),
    ),
    ...projectDirectories.flatMap((cwd) => agent.hooks.readInstructions(environment, cwd).map(({ path }) => path)),
  ]);
  return deduplicateBy(
    [...new Set(paths)].filter((path) => existsSync(path)),
    (path) => resolveRealPath(path) ?? path,
  );
}
