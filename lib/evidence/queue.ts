import { statSync } from 'node:fs';
import { join } from 'node:path';
import { limitOldGenerationGrowth, stopYoungGenerationGrowth } from '../base/heap.ts';
import { appendJsonl, iterateJsonl, readLastRows, toJsonl } from '../base/jsonl.ts';
import { withLock } from '../base/lock.ts';
import type { HomePaths } from '../base/paths.ts';
import { getFileRevision } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import { type Evidence, evidenceSchema, mergeDuplicateEvidence, type Occurrence } from '../domain/evidence.ts';
import { type ErasureScope, isInErasureScope } from '../domain/erasure.ts';
import { eraseActivity, listUnreadSessions, markUnreadSessions, readActivity, readSessions } from './activity.ts';
import { readCursors } from './cursors.ts';
import { getAnalyzedPath, getOccurrenceKey, markAnalyzed, markForgotten, readAnalyzedKeys } from './ledger.ts';

const RECENT_BYTES = 1024 * 1024;
// With the default heap growth, a run that reads a larger queue can exceed 300 MB.
const LARGE_QUEUE_BYTES = 16 * 1024 * 1024;

/**
 * The evidence that awaits analysis, in the order in which it was queued. An exact duplicate is another occurrence of
 * the first row. Writers only append, so that their cost does not depend on the length of the queue.
 */
export function readQueue(
  home: HomePaths,
  { recentOnly = false }: { recentOnly?: boolean | undefined } = {},
): Evidence[] {
  return mergeDuplicateEvidence(
    recentOnly
      ? filterWaiting(home, readLastRows(getQueuePath(home), evidenceSchema, RECENT_BYTES))
      : iterateWaitingRows(home),
  );
}

/** Changes whenever the waiting evidence does. */
export function getQueueRevision(home: HomePaths): string {
  return [getQueuePath(home), getAnalyzedPath(home)].map(getFileRevision).join();
}

/** The sessions with a user turn that no model has read. */
export function readUnanalyzedSessions(home: HomePaths): Set<string> {
  return new Set([...listUnreadSessions(home), ...iterateWaitingRows(home).flatMap(listTurnSessions)]);
}

export function enqueueEvidence(home: HomePaths, evidence: readonly Evidence[]): void {
  if (evidence.length > 0) withQueueLock(home, () => appendJsonl(getQueuePath(home), evidence));
}

/** Marks `evidence` as analyzed. Occurrences added since it was read remain. Its text stays until `compactQueue`. */
export function dequeueEvidence(home: HomePaths, evidence: readonly Evidence[]): void {
  if (evidence.length > 0) withQueueLock(home, () => markAnalyzed(home, evidence));
}

/** Rewrites the file without the analyzed evidence, unless nothing was dequeued since it was last rewritten. */
export function compactQueue(home: HomePaths): void {
  // Appending keeps the inode, so the birth time is that of the last rewrite. It is 0 where it is not recorded.
  const queue = statSync(getQueuePath(home), { throwIfNoEntry: false });
  const analyzed = statSync(getAnalyzedPath(home), { throwIfNoEntry: false });
  if (queue?.size && analyzed && analyzed.mtimeMs >= queue.birthtimeMs)
    withQueueLock(home, () => writeQueue(home, iterateWaitingRows(home)));
}

/**
 * Reduces a file over `maxBytes` to the waiting rows that fit: the highest `getPriority` first, then the newest. Returns
 * the number of waiting rows that it removed. Only the retained rows are held in memory.
 */
export function trimQueue(home: HomePaths, maxBytes: number, getPriority: (row: Evidence) => number): number {
  if (getQueueBytes(home) <= maxBytes) return 0;
  return withQueueLock(home, () => {
    const entries = Array.from(iterateWaitingRows(home), (row, index) => ({
      index,
      priority: getPriority(row),
      timeMs: Date.parse(row.sightings.at(-1)?.at ?? ''),
      byteCount: Buffer.byteLength(toJsonl([row])),
    }));
    entries.sort((left, right) => right.priority - left.priority || right.timeMs - left.timeMs);
    const retainedIndexes = new Set<number>();
    let remainingBytes = maxBytes;
    for (const { index, byteCount } of entries) {
      if (byteCount > remainingBytes) continue;
      remainingBytes -= byteCount;
      retainedIndexes.add(index);
    }
    const retainedLines: Buffer[] = [];
    const unreadSessions = new Set<string>();
    iterateWaitingRows(home).forEach((row, index) => {
      if (retainedIndexes.has(index)) retainedLines.push(encodeRow(row));
      else for (const session of listTurnSessions(row)) unreadSessions.add(session);
    });
    markUnreadSessions(home, unreadSessions);
    writeFileAtomic(getQueuePath(home), Buffer.concat(retainedLines));
    return entries.length - retainedLines.length;
  });
}

/** Erases the activity and queued evidence in `scope`, and prevents them from being mined again. */
export function forgetEvidence(home: HomePaths, scope: ErasureScope): void {
  updateQueue(home, (queue) => {
    markForgotten(home, collectForgottenIds(home, queue, scope));
    eraseActivity(home, (subject) => isInErasureScope(scope, subject));
    return filterOccurrences(queue, (row, occurrence) => !isErased(scope, row, occurrence));
  });
}

// Record ids are included, because a fork of a forgotten session repeats them under a new session id.
function collectForgottenIds(home: HomePaths, queue: readonly Evidence[], scope: ErasureScope): Set<string> {
  const ids = new Set([...scope.sessions, ...scope.records]);
  for (const { id, project } of readSessions(home)) if (scope.projects.has(project)) ids.add(id);
  for (const { sessions, project } of readCursors(home).cursors.values()) {
    if (scope.projects.has(project ?? '')) for (const session of sessions) ids.add(session);
  }
  for (const row of readActivity(home)) if (isInErasureScope(scope, row)) ids.add(row.record);
  for (const row of queue) {
    for (const occurrence of row.sightings) if (isErased(scope, row, occurrence)) ids.add(occurrence.record);
  }
  return ids;
}

// The exact duplicates of a forgotten record are erased too, since they share its text.
function isErased(scope: ErasureScope, { project, sightings }: Evidence, occurrence: Occurrence): boolean {
  return (
    isInErasureScope(scope, { project, ...occurrence }) || sightings.some(({ record }) => scope.records.has(record))
  );
}

/** The rows of `readQueue`, one at a time, and with duplicates not merged. */
export function iterateWaitingRows(home: HomePaths): Generator<Evidence> {
  if (getQueueBytes(home) >= LARGE_QUEUE_BYTES) {
    limitOldGenerationGrowth();
    stopYoungGenerationGrowth();
  }
  return filterWaiting(home, iterateJsonl(getQueuePath(home), evidenceSchema));
}

/** Yields `rows` without their analyzed occurrences. */
function* filterWaiting(home: HomePaths, rows: Iterable<Evidence>): Generator<Evidence> {
  let analyzedKeys: Set<string> | undefined;
  for (const row of rows) {
    const keys = (analyzedKeys ??= readAnalyzedKeys(home));
    if (keys.size === 0) yield row;
    else yield* filterOccurrences([row], ({ kind }, { record }) => !keys.has(getOccurrenceKey(kind, record)));
  }
}

function listTurnSessions({ own_words, sightings }: Evidence): string[] {
  return own_words ? sightings.map(({ session }) => session) : [];
}

function filterOccurrences(
  queue: Evidence[],
  isRetained: (row: Evidence, occurrence: Occurrence) => boolean,
): Evidence[] {
  return queue
    .map((row) => ({ ...row, sightings: row.sightings.filter((occurrence) => isRetained(row, occurrence)) }))
    .filter((row) => row.sightings.length > 0);
}

function updateQueue(home: HomePaths, update: (queue: Evidence[]) => Evidence[]): void {
  withQueueLock(home, () => writeQueue(home, update(readQueue(home))));
}

function writeQueue(home: HomePaths, rows: Iterable<Evidence>): void {
  writeFileAtomic(getQueuePath(home), Buffer.concat(Array.from(rows, encodeRow)));
}

// One buffer per row: as one string, a long queue would take five times its size in memory.
function encodeRow(row: Evidence): Buffer {
  return Buffer.from(toJsonl([row]));
}

function withQueueLock<T>(home: HomePaths, callback: () => T): T {
  return withLock(join(home.state, 'queue.lock'), callback);
}

function getQueueBytes(home: HomePaths): number {
  return statSync(getQueuePath(home), { throwIfNoEntry: false })?.size ?? 0;
}

function getQueuePath(home: HomePaths): string {
  return join(home.evidence, 'queue.jsonl');
}
