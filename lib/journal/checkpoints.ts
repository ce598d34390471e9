// Schema validation takes half the time of opening a large store. A writer therefore stores the length and CRC of the
// bytes that it validated, and readers skip validation of a matching prefix.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { crc32 } from 'node:zlib';
import * as z from 'zod';
import type { HomePaths } from '../base/paths.ts';
import { writeFileAtomic } from '../base/write.ts';
import { JOURNAL_VERSION } from '../domain/transaction.ts';

const checkpointSchema = z.object({ v: z.literal(JOURNAL_VERSION), length: z.int().min(0), crc: z.int() });

/** The length of the prefix of `bytes` that is known to consist of complete, valid lines. */
export function readCheckpoint(home: HomePaths, path: string, bytes: Buffer): number {
  try {
    const { length, crc } = checkpointSchema.parse(JSON.parse(readFileSync(getCheckpointPath(home, path), 'utf8')));
    return crc32(bytes.subarray(0, length)) === crc ? length : 0;
  } catch {
    // Without a usable checkpoint, the entire journal is validated.
    return 0;
  }
}

export function writeCheckpoint(home: HomePaths, path: string, bytes: Buffer): void {
  try {
    writeFileAtomic(
      getCheckpointPath(home, path),
      JSON.stringify({ v: JOURNAL_VERSION, length: bytes.length, crc: crc32(bytes) }),
    );
  } catch {
    // The journal write is already committed. A missing checkpoint only slows down readers.
  }
}

function getCheckpointPath(home: HomePaths, path: string): string {
  return join(home.cache, 'checked', basename(path, '.jsonl'));
}
