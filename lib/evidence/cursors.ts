import { join } from 'node:path';
import * as z from 'zod';
import { parseJson } from '../base/json.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import { type Cursor, cursorSchema } from '../domain/cursor.ts';

const cursorsFileSchema = z.record(z.string(), cursorSchema);

/** Cursors by transcript path. A corrupt file counts as empty: records that are read again are deduplicated by id. */
export function readCursors(home: HomePaths): { cursors: Map<string, Cursor>; isCorrupt: boolean } {
  const parsed = parseJson(readText(getCursorsPath(home)) ?? '{}', cursorsFileSchema);
  return { cursors: new Map(parsed.ok ? Object.entries(parsed.value) : []), isCorrupt: !parsed.ok };
}

export function saveCursors(home: HomePaths, cursors: ReadonlyMap<string, Cursor>): void {
  writeFileAtomic(getCursorsPath(home), `${JSON.stringify(Object.fromEntries(cursors))}\n`);
}

export function getCursorsPath(home: HomePaths): string {
  return join(home.state, 'cursors.json');
}
