// The entries that teammates exported into the blocks of a project's instruction files.
import type { Environment } from '../base/environment.ts';
import { readProjectAgents } from '../evidence/activity.ts';
import { resolveOwnership } from '../learnings/export-ownership.ts';
import type { Store } from '../learnings/store.ts';
import { readProjectDirectories } from '../projects/registry.ts';
import { type ExportedEntry, parseExportedEntries } from '../text/export-block.ts';
import { sanitizeText } from '../text/redact.ts';
import { AGENTS } from './registry.ts';

/** `text` is redacted. */
export interface TeamEntry extends ExportedEntry {
  path: string;
}

export type TeamEntryReader = (project: string) => TeamEntry[];

/**
 * Returns a cached function that lists the entries of other stores that each agent with sessions in `project` loads.
 * For a project with no sessions, it lists those that any agent loads.
 */
export function createTeamEntryReader(environment: Environment, store: Store): TeamEntryReader {
  const entriesByProject = new Map<string, TeamEntry[]>();
  return (project) => entriesByProject.getOrInsertComputed(project, () => readTeamEntries(environment, store, project));
}

function readTeamEntries(environment: Environment, store: Store, project: string): TeamEntry[] {
  const { home } = environment;
  const directories = readProjectDirectories(home, project);
  const entries = AGENTS.flatMap(({ hooks, transcripts: { agentName } }) =>
    directories
      .flatMap((directory) => hooks.readInstructions(environment, directory))
      .flatMap(({ path, text }) => parseExportedEntries(text).map((entry) => ({ ...entry, path, agentName }))),
  );
  if (entries.length === 0) return [];
  const { isOwn } = resolveOwnership(home, store);
  const usedAgents = readProjectAgents(home, project);
  const copiesByText = Map.groupBy(
    entries.filter((entry) => !isOwn(entry)),
    ({ text }) => text,
  );
  return [...copiesByText.values()]
    .filter((copies) => usedAgents.isSubsetOf(new Set(copies.map(({ agentName }) => agentName))))
    .flatMap((copies) => copies.slice(0, 1))
    .map(({ id, owner, path, text }) => ({ id, owner, path, text: sanitizeText(text) }));
}
