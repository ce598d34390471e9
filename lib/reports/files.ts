import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { readText, ignoreEnoent } from '../base/read.ts';

/** Reads `path`, or `path.gz` if retention has compressed it. Returns null if neither exists. */
export function readReport(path: string): string | null {
  return readText(path) ?? ignoreEnoent(() => gunzipSync(readFileSync(`${path}.gz`)).toString());
}
