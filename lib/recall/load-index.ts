import { join } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { getPackagePath } from '../base/package-root.ts';
import type { HomePaths } from '../base/paths.ts';
import { getFileRevision, listFileNames } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import { formatNamesakes, readRootCommits } from '../learnings/namesakes.ts';
import { getBranchStatesPath } from '../projects/identity.ts';
import { tryWrite, toFileName, getIndexDirectory } from './files.ts';
import { type IndexFile, parseIndex, readIndexFile, serializeIndex } from './index-file.ts';
import type { RecallIndex } from './recall-index.ts';

/**
 * Returns the current index of `project`, with only the learnings whose ranks `findRanks` returns. Reads the journal
 * only if the cached index is stale.
 */
export async function loadIndex(
  environment: Environment,
  project: string,
  findRanks: (file: IndexFile) => number[],
): Promise<RecallIndex> {
  const readIndex = (file: IndexFile): RecallIndex => ({
    ...file.header,
    notes: [...new Set(findRanks(file))].sort((left, right) => left - right).map(file.readLearning),
  });
  const cached = readIndexFile(getIndexPath(environment.home, project), (file) =>
    isIndexCurrent(environment, project, file.header) ? readIndex(file) : null,
  );
  if (cached) return cached;
  const content = (await createIndexRebuilder(environment))(project, environment.now().toISOString());
  return readIndex(parseIndex((start, end) => content.toString('utf8', start, end)));
}

export function isIndexCurrent({ home, now }: Environment, project: string, header: IndexFile['header']): boolean {
  const time = now().toISOString();
  return (
    header.project === project &&
    header.fingerprint === computeSourceFingerprint(home) &&
    header.namesakes === formatNamesakes(project, readRootCommits(home)) &&
    header.built_at <= time &&
    time < header.valid_until
  );
}

/** Returns a function that builds a project's index from the current store, caches it, and returns its content. */
export async function createIndexRebuilder(
  environment: Environment,
): Promise<(project: string, requestedAt: string | null) => Buffer> {
  const { home } = environment;
  const now = environment.now();
  // Computed before the journal is read, so that a write in between makes the index stale.
  const fingerprint = computeSourceFingerprint(home);
  const rootCommits = readRootCommits(home);
  const buildIndex = (await import('./build-index.ts')).createIndexBuilder(environment, now);
  return (project, requestedAt) => {
    const namesakes = formatNamesakes(project, rootCommits);
    const metadata = { project, fingerprint, namesakes, built_at: now.toISOString(), requested_at: requestedAt };
    const content = serializeIndex(buildIndex(project), metadata);
    // A change in the meantime may be a `forget`, whose text must not be written again.
    if (computeSourceFingerprint(home) === fingerprint)
      tryWrite(() => writeFileAtomic(getIndexPath(home, project), content));
    return content;
  };
}

/** Changes whenever a file that the indexes are built from changes. */
export function computeSourceFingerprint(home: HomePaths): string {
  const journals = listFileNames(home.store, '.jsonl').map((name) => join(home.store, name));
  return [getPackagePath('package.json'), home.config, getBranchStatesPath(home), ...journals]
    .map(getFileRevision)
    .join();
}

function getIndexPath(home: HomePaths, project: string): string {
  return join(getIndexDirectory(home), `${toFileName(project)}.index`);
}
