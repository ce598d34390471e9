import { join } from 'node:path';
import * as z from 'zod';
import { createHashId } from '../base/hash.ts';
import { appendJsonl, readJsonl, readValidRows, writeJsonl } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Evidence, EvidenceKind } from '../domain/evidence.ts';

// Records that must not be queued again, even if the cursors are reset. Only hashes are stored.
const analyzedSchema = z.object({ session: z.string(), sightings: z.array(z.string()) });
const forgottenSchema = z.object({ ids: z.array(z.string()) });

export function getOccurrenceKey(kind: EvidenceKind, record: string): string {
  return createHashId(kind, record);
}

/** The `getOccurrenceKey` of every analyzed occurrence. */
export function readAnalyzedKeys(home: HomePaths): Set<string> {
  return new Set(readValidRows(getAnalyzedPath(home), analyzedSchema).flatMap((row) => row.sightings));
}

export function markAnalyzed(home: HomePaths, evidence: readonly Evidence[]): void {
  const keys = evidence.flatMap(({ kind, sightings }) =>
    sightings.map(({ session, record }) => ({ session, key: getOccurrenceKey(kind, record) })),
  );
  const rows = [...Map.groupBy(keys, ({ session }) => session)].map(([session, group]) => ({
    session: createHashId(session),
    sightings: group.map(({ key }) => key),
  }));
  appendJsonl(getAnalyzedPath(home), rows);
}

/** Retains only the keys of `sessions`: a deleted transcript cannot be mined again. */
export function pruneAnalyzedKeys(home: HomePaths, sessions: Iterable<string>): void {
  const sessionHashes = new Set(Array.from(sessions, (session) => createHashId(session)));
  const rows = readValidRows(getAnalyzedPath(home), analyzedSchema);
  const retained = rows.filter((row) => sessionHashes.has(row.session));
  if (retained.length < rows.length) writeJsonl(getAnalyzedPath(home), retained);
}

/** Returns a predicate for forgotten session and record ids. A corrupt row throws: skipping it would undo a forget. */
export function readForgottenIds(home: HomePaths): (id: string) => boolean {
  const hashes = new Set(readJsonl(getForgottenPath(home), forgottenSchema).flatMap((row) => row.ids));
  return (id) => hashes.size > 0 && hashes.has(createHashId(id));
}

export function markForgotten(home: HomePaths, ids: ReadonlySet<string>): void {
  if (ids.size > 0) appendJsonl(getForgottenPath(home), [{ ids: Array.from(ids, (id) => createHashId(id)) }]);
}

export function getAnalyzedPath(home: HomePaths): string {
  return join(home.evidence, 'analysed.jsonl');
}

function getForgottenPath(home: HomePaths): string {
  return join(home.evidence, 'forgotten.jsonl');
}
