import { rmSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { hasCorruptRows } from '../base/corrupt-rows.ts';
import type { Environment } from '../base/environment.ts';
import { listDailyFiles, readValidRows, writeJsonl } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames } from '../base/read.ts';
import { createAgeCalculator } from '../journal/clock-readings.ts';
import { checkLogEntrySchema } from '../domain/check.ts';
import { type ErasureScope, isInErasureScope } from '../domain/erasure.ts';
import { listDeliveryFiles, readDeliveryFile } from '../evidence/deliveries.ts';
import { ANNOUNCEMENT_SET_NAME, getIndexDirectory, getSessionsDirectory } from './files.ts';

export const DELIVERY_RETENTION_DAYS = 120;
// Claude Code deletes a session after this long, so it can no longer be resumed.
const IDLE_DAYS = 30;

/** Deletes expired logs and the state of idle sessions and projects, unless `dryRun`. Returns their paths. */
export function pruneRecall({ home, now }: Pick<Environment, 'home' | 'now'>, dryRun = false): string[] {
  const getAgeDays = createAgeCalculator(home, now());
  const isIdle = (path: string): boolean =>
    getAgeDays((statSync(path, { throwIfNoEntry: false })?.mtime ?? now()).toISOString()) > IDLE_DAYS;
  const expiredPaths = [
    ...[...listDeliveryFiles(home), ...listDailyFiles(home.checkLog)].filter(
      (path) => Math.floor(getAgeDays(basename(path, '.jsonl'))) > DELIVERY_RETENTION_DAYS,
    ),
    ...[getSessionsDirectory(home), getIndexDirectory(home)]
      .flatMap((directory) => listFilePaths(directory))
      .filter((path) => basename(path, '.txt') !== ANNOUNCEMENT_SET_NAME && isIdle(path)),
  ];
  if (!dryRun) for (const path of expiredPaths) rmSync(path, { force: true });
  return expiredPaths;
}

/** The logs contain no text, but they name projects and sessions. */
export function forgetDeliveries(home: HomePaths, scope: ErasureScope): void {
  const eraseRows = (path: string, rows: readonly { project: string; session: string }[]): void => {
    const retainedRows = rows.filter((row) => !isInErasureScope(scope, row));
    if (retainedRows.length < rows.length || hasCorruptRows(path)) writeJsonl(path, retainedRows);
  };
  for (const path of listDeliveryFiles(home)) eraseRows(path, readDeliveryFile(path));
  for (const path of listDailyFiles(home.checkLog)) eraseRows(path, readValidRows(path, checkLogEntrySchema));
}

function listFilePaths(directory: string): string[] {
  return listFileNames(directory).map((name) => join(directory, name));
}
