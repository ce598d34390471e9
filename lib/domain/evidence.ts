import * as z from 'zod';
import { deduplicateBy } from '../base/collections.ts';
import { idSchema, projectSchema, timeSchema } from './primitives.ts';

export const evidenceKindSchema = z.enum([
  'human_turn',
  'struggle_arc',
  'conclusion',
  'abandoned_work',
  'rediscovery',
  'friction',
  'episode',
]);
export type EvidenceKind = z.infer<typeof evidenceKindSchema>;

export const occurrenceSchema = z.object({
  /** The transcript record or tool call in which it was seen. */
  record: idSchema,
  /** A subagent's work counts for its parent session. */
  session: idSchema,
  at: timeSchema,
  /** Relative to the root of the checkout, which is `.`. Absent if unknown or outside the project. */
  directory: z.string().optional(),
  /** The monorepo package that contains `directory`, as a path from the root. */
  package: z.string().optional(),
  /** The git branch. Absent if unknown, or if the head was detached. */
  branch: z.string().optional(),
});
export type Occurrence = z.infer<typeof occurrenceSchema>;

/** Copies the fields of `occurrenceSchema` from a larger row. */
export function toOccurrence(row: Occurrence): Occurrence {
  const { record, session, at, directory, branch } = row;
  return {
    record,
    session,
    at,
    ...(directory && { directory }),
    ...(row.package && { package: row.package }),
    ...(branch && { branch }),
  };
}

export const evidenceSchema = z.object({
  id: idSchema,
  kind: evidenceKindSchema,
  project: projectSchema,
  /** Redacted and neutralized, like `context`. */
  text: z.string(),
  /** The preceding context. For a human turn, the end of the previous agent message. */
  context: z.string(),
  /** True only if the user typed `text`: false for a paste, a selected option or model output. */
  own_words: z.boolean(),
  /** Exact duplicates share one row. */
  sightings: z.array(occurrenceSchema).min(1),
});
export type Evidence = z.infer<typeof evidenceSchema>;

/** Merges exact duplicates within a project. The first row supplies `id` and `context`; each `record` counts once. */
export function mergeDuplicateEvidence(rows: Iterable<Evidence>): Evidence[] {
  const rowsByText = new Map<string, Evidence[]>();
  const mergedRows: Evidence[] = [];
  for (const row of rows) {
    const sameTextRows = rowsByText.get(row.text) ?? [];
    const first = sameTextRows.find(
      ({ kind, project, own_words }) => kind === row.kind && project === row.project && own_words === row.own_words,
    );
    if (first) {
      first.sightings.push(...row.sightings);
    } else {
      const copy = { ...row, sightings: [...row.sightings] };
      rowsByText.set(row.text, [...sameTextRows, copy]);
      mergedRows.push(copy);
    }
  }
  for (const row of mergedRows)
    if (row.sightings.length > 1) row.sightings = deduplicateBy(row.sightings, ({ record }) => record);
  return mergedRows;
}

/** Oldest first. */
export function sortByFirstOccurrence(evidence: readonly Evidence[]): Evidence[] {
  return evidence
    .map((row) => ({ row, timeMs: Date.parse(row.sightings[0]?.at ?? '') }))
    .sort((left, right) => left.timeMs - right.timeMs)
    .map(({ row }) => row);
}
