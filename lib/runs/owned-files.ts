// The home may be a directory that other programs also use, so a file is deleted only if it is identified as Dreaming's.
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { constants, gunzipSync } from 'node:zlib';
import glob from 'fast-glob';
import type { HomePaths } from '../base/paths.ts';
import { listFileNames } from '../base/read.ts';
import { getScheduleLauncherPath } from '../base/schedule-variables.ts';
import { TEMP_SUFFIX } from '../base/write.ts';

export const LOG_HEADER = '# Dreaming log\n';

// Other programs also name files by date, so the content must match too.
const REPORT_NAME = /^\d{4}-\d\d-\d\d(\.reconcile)?\.md(\.gz)?$/;
const REPORT_CONTENT = /^# (Dreaming (digest|scorecard)|Reconciliation), \d{4}-/;
const LOG_NAME = /^\d{4}-\d\d-\d\d(\.dreaming)?\.log(\.gz)?$/;
const LOG_CONTENT = /^(# Dreaming log$|(\S+Z )?breaker-check {3}(ok|skipped|failed))/m;
const SIGNATURE_BYTES = 65_536;
const CACHE_ENTRIES = ['answers', 'audit', 'checked', 'claude', 'local-drafts.json', 'queue-checkpoint.json', 'recall'];

const DAY_GLOB = '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]';
/** Globs of the files that `writeFileAtomic` writes, relative to the home. */
const ATOMIC_FILE_GLOBS = [
  '{config.json,.env}',
  'bin/dream{,-hook,-daily}',
  '{store,evidence,evidence/activity}/*.json{,l}',
  `{proposals,injection-log,check-log,digests,scorecards,logs}/${DAY_GLOB}.*`,
  '{dreams,evals}/*/{diff,receipt,results}.json',
  `evals/${DAY_GLOB}-*/runs/**/*`,
  'state/{*.json,*.jsonl,sync-login}',
  'state/{runs,writers,torn-writes}/*',
  `state/cache/{${CACHE_ENTRIES.join()}}{,/*}`,
];

/** Paths of the digests, reconciliations and scorecards. Each name starts with its day. */
export function listReports(home: HomePaths): string[] {
  return [home.digests, home.scorecards].flatMap((directory) =>
    listMatchingFiles(directory, REPORT_NAME, REPORT_CONTENT),
  );
}

/** Paths of the step logs. Each name starts with its day. */
export function listLogs(home: HomePaths): string[] {
  return listMatchingFiles(home.logs, LOG_NAME, LOG_CONTENT);
}

/** `<day>.log`, or `<day>.dreaming.log` if another program's file has that name. */
export function getLogPath(home: HomePaths, day: string): string {
  const path = join(home.logs, `${day}.log`);
  return !existsSync(path) || hasSignature(path, LOG_CONTENT) ? path : join(home.logs, `${day}.dreaming.log`);
}

export function deleteLogs(home: HomePaths): void {
  for (const path of listLogs(home)) rmSync(path, { force: true });
  const scheduleLogPath = join(home.logs, 'schedule.log');
  if (existsSync(getScheduleLauncherPath(home)) || hasSignature(scheduleLogPath, LOG_CONTENT))
    rmSync(scheduleLogPath, { force: true });
}

/** Deletes the reports, the cache and the saved health, all of which are rebuilt on demand. */
export function deleteDerivedFiles(home: HomePaths): void {
  const cachePaths = CACHE_ENTRIES.map((name) => join(home.cache, name));
  for (const path of [...listReports(home), ...cachePaths, home.health]) rmSync(path, { recursive: true, force: true });
}

/** Deletes the temporary files that killed processes left, if they are at least `minAgeMs` old. */
export function removeTempFiles(home: HomePaths, minAgeMs: number): void {
  const patterns = ATOMIC_FILE_GLOBS.map((pattern) => `${pattern}.+([0-9])${TEMP_SUFFIX}`);
  for (const path of glob.sync(patterns, { cwd: home.root, absolute: true, dot: true, followSymbolicLinks: false })) {
    const modifiedMs = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (minAgeMs === 0 || Date.now() - modifiedMs >= minAgeMs) rmSync(path, { force: true });
  }
}

function listMatchingFiles(directory: string, namePattern: RegExp, contentPattern: RegExp): string[] {
  return listFileNames(directory)
    .filter((name) => namePattern.test(name))
    .map((name) => join(directory, name))
    .filter((path) => hasSignature(path, contentPattern));
}

function hasSignature(path: string, contentPattern: RegExp): boolean {
  try {
    const prefix = readFileSync(path).subarray(0, SIGNATURE_BYTES);
    const content = path.endsWith('.gz') ? gunzipSync(prefix, { finishFlush: constants.Z_SYNC_FLUSH }) : prefix;
    return contentPattern.test(content.toString());
  } catch {
    // Dreaming's files are readable regular files, and valid gzip if compressed.
    return false;
  }
}
