import { listDailyFiles, readValidRows } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';
import { type CheckLogEntry, checkLogEntrySchema } from '../domain/check.ts';

/** Oldest first. Hooks append without a lock and can be killed mid-line, so a corrupt row is skipped and counted. */
export function readCheckLog(home: HomePaths): CheckLogEntry[] {
  return listDailyFiles(home.checkLog).flatMap((path) => readValidRows(path, checkLogEntrySchema));
}
