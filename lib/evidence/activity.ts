import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { formatUtcDay, getDaysSince } from '../base/clock.ts';
import { hasCorruptRows } from '../base/corrupt-rows.ts';
import { FileCache } from '../base/file-cache.ts';
import { createHashId } from '../base/hash.ts';
import { parseJson } from '../base/json.ts';
import { readValidRows, toJsonl, writeJsonl } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';
import { getFileRevision, listFileNames, readFileEnd, readLines } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import { type Activity, activitySchema, type Session, sessionSchema } from '../domain/activity.ts';
import { createAgeCalculator } from '../journal/clock-readings.ts';
import { daySchema } from '../domain/primitives.ts';

const RETENTION_DAYS = 120;
const RECENT_BYTES = 1024 * 1024;
const MAX_EXTENDED_BYTES = 256 * 1024;
const SEGMENT_NAME = /^(\d+)-(\d{4}-\d\d-\d\d)\.jsonl$/;
const storedSessionSchema = z.object({
  ...sessionSchema.shape,
  mined_on: daySchema,
  /** Set if a user turn was removed from the queue before a model read it. */
  has_unread_turns: z.literal(true).optional(),
});
type StoredSession = z.infer<typeof storedSessionSchema>;

interface Segment {
  path: string;
  sequenceNumber: number;
  /** The day of mining. */
  day: string;
}

interface ActivityFilter {
  projects?: Iterable<string> | null | undefined;
  /** Reads only the newest segments, about `RECENT_BYTES` in total. */
  recentOnly?: boolean | undefined;
}

/** In the order mined, which within one transcript is the order of events. One segment is in memory at a time. */
export function* readActivity(home: HomePaths, { projects, recentOnly }: ActivityFilter = {}): Generator<Activity> {
  const selectedProjects = projects ? new Set(projects) : null;
  for (const { path } of recentOnly ? listRecentSegments(home) : listSegments(home)) {
    for (const row of readValidRows(path, activitySchema)) if (selectedProjects?.has(row.project) ?? true) yield row;
  }
}

/** Whether `record` is stored. Searches the bytes of the segments that were mined since `at`, without parsing them. */
export function containsActivityRecord(home: HomePaths, { record, at }: Pick<Activity, 'record' | 'at'>): boolean {
  const member = `"record":${JSON.stringify(record)}`;
  // One day of tolerance for a transcript that was written under another clock.
  return listSegments(home).some(
    ({ path, day }) => getDaysSince(day, new Date(at)) < 2 && readFileSync(path).includes(member),
  );
}

/** Oldest first. */
export function readSessions(home: HomePaths): Session[] {
  return readValidRows(getSessionsPath(home), sessionSchema);
}

const sessionCache = new FileCache<Map<string, Session[]>>();

/** The names of the agents that have a stored session in `project`. */
export function readProjectAgents(home: HomePaths, project: string): Set<string> {
  const sessionsByProject = sessionCache.getOrLoad(getSessionsPath(home), () =>
    Map.groupBy(readSessions(home), (session) => session.project),
  );
  return new Set(sessionsByProject.get(project)?.map(({ agent }) => agent));
}

/** Changes whenever the activity or the sessions do. */
export function getActivityRevision(home: HomePaths): string {
  const directory = getActivityDirectory(home);
  return createHashId(listFileNames(directory, '.jsonl').map((name) => [name, getFileRevision(join(directory, name))]));
}

/** Buffers rows and writes them as one new segment. The caller must omit rows that are already stored. */
export class SegmentWriter {
  rowCount = 0;
  // Buffers are off the JavaScript heap, so pending rows cost no garbage collection.
  readonly #buffers: Buffer[] = [];

  add(rows: readonly Activity[]): void {
    this.rowCount += rows.length;
    this.#buffers.push(Buffer.from(toJsonl(rows)));
  }

  write(home: HomePaths, now: Date): void {
    if (this.rowCount === 0) return;
    const day = formatUtcDay(now);
    const last = listSegments(home).at(-1);
    // `dream learn` writes after each turn, so a small segment of the same day is extended.
    if (
      last?.day === day &&
      statSync(last.path).size < MAX_EXTENDED_BYTES &&
      readFileEnd(last.path, 1).includes('\n')
    ) {
      writeFileAtomic(last.path, Buffer.concat([readFileSync(last.path), ...this.#buffers]));
      return;
    }
    const name = `${String((last?.sequenceNumber ?? 0) + 1).padStart(6, '0')}-${day}.jsonl`;
    writeFileAtomic(join(getActivityDirectory(home), name), Buffer.concat(this.#buffers));
  }
}

export function addActivity(home: HomePaths, rows: readonly Activity[], now: Date): void {
  const segment = new SegmentWriter();
  segment.add(rows);
  segment.write(home, now);
}

/** Adds new sessions, and extends the time range of stored ones. */
export function addSessions(home: HomePaths, sessions: readonly Session[], now: Date): void {
  if (sessions.length === 0) return;
  const sessionsById = new Map(readStoredSessions(home).map((session) => [session.id, session]));
  for (const session of sessions)
    sessionsById.set(session.id, {
      ...extendSession(sessionsById.get(session.id), session),
      mined_on: formatUtcDay(now),
    });
  const sortedSessions = [...sessionsById.values()].sort(
    (left, right) => Date.parse(left.started_at) - Date.parse(right.started_at),
  );
  writeJsonl(getSessionsPath(home), sortedSessions);
}

export function markUnreadSessions(home: HomePaths, ids: ReadonlySet<string>): void {
  if (ids.size === 0) return;
  const sessions = readStoredSessions(home);
  for (const session of sessions) if (ids.has(session.id)) session.has_unread_turns = true;
  writeJsonl(getSessionsPath(home), sessions);
}

/** The ids of the stored sessions that `markUnreadSessions` has marked. */
export function listUnreadSessions(home: HomePaths): string[] {
  return readStoredSessions(home).flatMap(({ id, has_unread_turns }) => (has_unread_turns ? id : []));
}

export function extendSession(stored: Session | undefined, observed: Session): Session {
  if (!stored) return observed;
  return {
    ...stored,
    started_at: observed.started_at < stored.started_at ? observed.started_at : stored.started_at,
    last_at: observed.last_at > stored.last_at ? observed.last_at : stored.last_at,
  };
}

/** Age counts from the day of mining, so that old transcripts are usable too. Returns the number of deleted files. */
export function pruneActivity(home: HomePaths, now: Date): number {
  const getAgeDays = createAgeCalculator(home, now);
  const expired = listSegments(home).filter(({ day }) => getAgeDays(day) > RETENTION_DAYS);
  for (const { path } of expired) rmSync(path, { force: true });
  eraseRows(getSessionsPath(home), storedSessionSchema, (session) => getAgeDays(session.mined_on) > RETENTION_DAYS);
  return expired.length;
}

export function eraseActivity(
  home: HomePaths,
  shouldErase: (subject: { project: string; session: string; record?: string }) => boolean,
): void {
  for (const { path } of listSegments(home)) eraseRows(path, activitySchema, shouldErase);
  eraseRows(getSessionsPath(home), storedSessionSchema, ({ id, project }) => shouldErase({ project, session: id }));
}

/** Erases prompts by record id. Most rows are calls, which are parsed only in the segments that change. */
export function erasePrompts(home: HomePaths, shouldErase: (record: string) => boolean): void {
  const isErased = ({ kind, record }: Activity): boolean => kind === 'prompt' && shouldErase(record);
  const mayBeErased = (line: string): boolean => {
    const parsed = parseJson(line, activitySchema);
    return !parsed.ok || isErased(parsed.value);
  };
  for (const { path } of listSegments(home)) {
    const promptLines = readLines(path).filter((line) => line.includes('"kind":"prompt"'));
    if (promptLines.some(mayBeErased)) eraseRows(path, activitySchema, isErased);
  }
}

function eraseRows<T>(path: string, schema: z.ZodType<T>, shouldErase: (row: T) => boolean): void {
  const rows = readValidRows(path, schema);
  const retained = rows.filter((row) => !shouldErase(row));
  // A corrupt row cannot be tested, and may contain the text to erase.
  if (retained.length < rows.length || hasCorruptRows(path)) writeJsonl(path, retained);
}

function readStoredSessions(home: HomePaths): StoredSession[] {
  return readValidRows(getSessionsPath(home), storedSessionSchema);
}

function listRecentSegments(home: HomePaths): Segment[] {
  const segments = listSegments(home);
  let byteCount = 0;
  const start = segments.findLastIndex(({ path }) => (byteCount += statSync(path).size) >= RECENT_BYTES);
  return segments.slice(Math.max(start, 0));
}

function listSegments(home: HomePaths): Segment[] {
  return listFileNames(getActivityDirectory(home)).flatMap((name) => {
    const [, sequenceNumber, day] = SEGMENT_NAME.exec(name) ?? [];
    return day ? [{ path: join(getActivityDirectory(home), name), sequenceNumber: Number(sequenceNumber), day }] : [];
  });
}

function getSessionsPath(home: HomePaths): string {
  return join(getActivityDirectory(home), 'sessions.jsonl');
}

function getActivityDirectory(home: HomePaths): string {
  return join(home.evidence, 'activity');
}
