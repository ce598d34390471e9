import { hostname } from 'node:os';
import { join } from 'node:path';
import { createHashId } from '../base/hash.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import { generateRandomHex } from './transaction.ts';

/**
 * The `writer` of this machine. It is random, because journals are shared. A home that was copied to another machine or
 * directory gets a new name, so that two copies never extend one hash chain.
 */
export function getWriterName(home: HomePaths): string {
  return readWriterName(home) ?? rotateWriterName(home);
}

export function readWriterName(home: HomePaths): string | undefined {
  const name = readText(getWriterPath(home))?.trim();
  return name && /^\w+$/.test(name) ? name : undefined;
}

/** Starts a new journal. Sync calls it on finding that a clone with the same host name and path uses this name. */
export function rotateWriterName(home: HomePaths): string {
  const name = generateRandomHex();
  writeFileAtomic(getWriterPath(home), `${name}\n`);
  return name;
}

function getWriterPath(home: HomePaths): string {
  return join(home.state, 'writers', createHashId(hostname(), home.root));
}
