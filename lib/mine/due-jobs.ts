import { existsSync } from 'node:fs';
import { createHashId } from '../base/hash.ts';
import type { Cursor } from '../domain/cursor.ts';
import type { TranscriptFile } from '../agents/transcripts/discover.ts';
import type { MiningJob } from './mine-file.ts';

/** Changes with each update, because the bundle directory is named after its sources. */
export const INSTALLATION_ID = createHashId(import.meta.url);
// A disk that was not mounted for a while must not make its transcripts look new.
const MISSING_RETENTION_DAYS = 60;

/** Returns a job for each new or changed file. Originals precede their forks, and sessions their subagents. */
export function listDueJobs(files: readonly TranscriptFile[], cursors: ReadonlyMap<string, Cursor>): MiningJob[] {
  const jobs = files.flatMap((file): MiningJob[] => {
    const cursor = cursors.get(file.path);
    if (!cursor || (cursor.misread_by ?? INSTALLATION_ID) !== INSTALLATION_ID) return [{ file, from: null }];
    return cursor.size === file.size && cursor.modified === file.modified ? [] : [{ file, from: cursor }];
  });
  return jobs.sort(
    ({ file: left }, { file: right }) =>
      Number(left.isSubagent) - Number(right.isSubagent) ||
      left.birthtimeMs - right.birthtimeMs ||
      left.modified - right.modified ||
      (left.path < right.path ? -1 : 1),
  );
}

/** Sets `gone_since` on the cursors of missing transcripts, and deletes them after `MISSING_RETENTION_DAYS`. */
export function expireCursors(
  cursors: Map<string, Cursor>,
  files: readonly TranscriptFile[],
  now: Date,
  getAgeDays: (time: string) => number,
): { changed: boolean; dropped: boolean } {
  const discoveredPaths = new Set(files.map(({ path }) => path));
  const initialCount = cursors.size;
  let changed = false;
  for (const [path, cursor] of cursors) {
    const missingSince =
      discoveredPaths.has(path) || existsSync(path) ? undefined : (cursor.gone_since ?? now.toISOString());
    changed ||= missingSince !== cursor.gone_since;
    cursor.gone_since = missingSince;
    if (missingSince && getAgeDays(missingSince) > MISSING_RETENTION_DAYS) cursors.delete(path);
  }
  return { changed: changed || cursors.size < initialCount, dropped: cursors.size < initialCount };
}
