import { join } from 'node:path';
import * as z from 'zod';
import { appendJsonl, readValidRows } from '../base/jsonl.ts';
import type { HomePaths } from '../base/paths.ts';

// A retracted turn does not count as a statement of the user: it was rewound, resubmitted, or written by an agent.
const retractionSchema = z.object({ ids: z.array(z.string()) });

/** The `createHashId` of the record id of every retracted turn. */
export function readRetractedHashes(home: HomePaths): Set<string> {
  return new Set(readValidRows(getRetractionsPath(home), retractionSchema).flatMap((row) => row.ids));
}

export function appendRetractedHashes(home: HomePaths, recordHashes: readonly string[]): void {
  if (recordHashes.length > 0) appendJsonl(getRetractionsPath(home), [{ ids: recordHashes }]);
}

function getRetractionsPath(home: HomePaths): string {
  return join(home.evidence, 'retracted.jsonl');
}
