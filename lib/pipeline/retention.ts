import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { writeFileAtomic } from '../base/write.ts';
import { createAgeCalculator } from '../journal/clock-readings.ts';
import type { Context } from '../domain/context.ts';
import { readAnalysisState } from '../evidence/candidates.ts';
import { listLogs, listReports } from '../runs/owned-files.ts';
import { filterPending, listProposalFiles, readProposalFile, withProposalsLock } from '../proposals/storage.ts';
import { readRuns, getRunsDirectory } from '../runs/storage.ts';
import { openStore } from '../learnings/store.ts';

type RetentionContext = Pick<Context, 'home' | 'config' | 'now'>;

/** Compresses old reports and logs, and deletes older ones. The age is read from the file name, which survives a copy. */
export function rotateReports({ home, config, now }: RetentionContext): { compressed: number; deleted: number } {
  const getAgeDays = createAgeCalculator(home, now());
  const counts = { compressed: 0, deleted: 0 };
  for (const path of [...listReports(home), ...listLogs(home)]) {
    const ageDays = getAgeDays(basename(path).slice(0, 10));
    if (ageDays > config.retention_delete_days) counts.deleted++;
    else if (ageDays > config.retention_gzip_days && !path.endsWith('.gz')) {
      writeFileAtomic(`${path}.gz`, gzipSync(readFileSync(path)));
      counts.compressed++;
    } else continue;
    rmSync(path);
  }
  return counts;
}

/**
 * Retains an expired file if it contains a proposal that is pending, awaits a retry, or `replaces` a proposal in a
 * retained file.
 */
export function pruneProposals(context: RetentionContext): number {
  const { home, config, now } = context;
  const getAgeDays = createAgeCalculator(home, now());
  const isExpired = (path: string): boolean => getAgeDays(basename(path).slice(0, 10)) > config.retention_delete_days;
  if (!listProposalFiles(home).some(isExpired)) return 0;
  return withProposalsLock(home, () => {
    const files = listProposalFiles(home).map((path) => ({ path, proposals: readProposalFile(path) }));
    const allProposals = files.flatMap(({ proposals }) => proposals);
    const store = openStore(context);
    const requeuedIds = new Set(readAnalysisState(home).taken_back);
    const openProposals = new Set([
      ...filterPending(allProposals, store),
      ...allProposals.filter(({ id }) => store.getDecision(id)?.fate === 'deferred' && !requeuedIds.has(id)),
    ]);
    const retainedIds = new Set<string>();
    let deleted = 0;
    for (const { path, proposals } of files) {
      const isNeeded = proposals.some(
        (proposal) => openProposals.has(proposal) || proposal.replaces.some((id) => retainedIds.has(id)),
      );
      if (isNeeded || !isExpired(path)) for (const { id } of proposals) retainedIds.add(id);
      else {
        rmSync(path);
        deleted++;
      }
    }
    return deleted;
  });
}

export function pruneRuns({ home, config, now }: RetentionContext): number {
  const getAgeDays = createAgeCalculator(home, now());
  const expiredRuns = readRuns(home).runs.filter(
    ({ state, started_at }) => state !== 'running' && getAgeDays(started_at) > config.retention_delete_days,
  );
  for (const { id } of expiredRuns) rmSync(join(getRunsDirectory(home), `${id}.json`));
  return expiredRuns.length;
}
