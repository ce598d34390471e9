import { join } from 'node:path';
import { getDaysSince } from '../base/clock.ts';
import type { Environment } from '../base/environment.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames } from '../base/read.ts';
import { GLOBAL_PROJECT } from '../domain/scope.ts';
import { readDeliveries } from '../evidence/deliveries.ts';
import { openStore } from '../learnings/store.ts';
import { getIndexDirectory } from './files.ts';
import { type IndexFile, readIndexFile } from './index-file.ts';
import { createIndexRebuilder, isIndexCurrent } from './load-index.ts';

const IN_USE_DAYS = 7;
// Each index repeats the `_global` learnings, so their number bounds the time that a change takes.
const MAX_PROJECTS = 20;

/**
 * Rebuilds the indexes of the projects in use, so that their next hook does not have to. Unless `isForced`, it skips
 * those that are current.
 */
export async function renewIndexes(environment: Environment, isForced = false): Promise<void> {
  const headers = readHeaders(environment.home);
  const rebuildIndex = await createIndexRebuilder(environment);
  for (const project of listProjectsInUse(environment, [...headers.values()])) {
    const header = headers.get(project);
    if (isForced || !header || !isIndexCurrent(environment, project, header))
      rebuildIndex(project, header?.requested_at ?? null);
  }
}

/** The projects with a recent hook, latest first, then those with a recent change. */
function listProjectsInUse(environment: Environment, headers: readonly IndexFile['header'][]): string[] {
  const now = environment.now();
  const listRecent = (uses: readonly { project: string; at: string }[]): string[] =>
    uses
      .filter(({ project, at }) => project !== GLOBAL_PROJECT && getDaysSince(at, now) <= IN_USE_DAYS)
      .sort((left, right) => Date.parse(right.at) - Date.parse(left.at))
      .map(({ project }) => project);
  const requests = headers.flatMap(({ project, requested_at }) => (requested_at ? { project, at: requested_at } : []));
  const changes = openStore(environment).transactions.flatMap(
    ({ at, body }) => body?.changes.flatMap(({ after }) => (after ? { project: after.project, at } : [])) ?? [],
  );
  const projects = [...listRecent([...readDeliveries(environment.home), ...requests]), ...listRecent(changes)];
  return [...new Set(projects)].slice(0, MAX_PROJECTS);
}

function readHeaders(home: HomePaths): Map<string, IndexFile['header']> {
  const directory = getIndexDirectory(home);
  const headers = listFileNames(directory, '.index').flatMap(
    (name) => readIndexFile(join(directory, name), ({ header }) => header) ?? [],
  );
  return new Map(headers.map((header) => [header.project, header]));
}
