import { existsSync, readFileSync } from 'node:fs';

/** The part of a file that an agent loads. `text` is empty for a missing file. */
export interface LoadedInstructions {
  path: string;
  text: string;
}

/** Returns '' if `path` is missing or unreadable, since the agent then loads nothing from it either. */
export function readInstructionFile(path: string): string {
  try {
    return existsSync(path) ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

export function truncateToBytes(text: string, maxBytes: number): string {
  return Buffer.from(text).toString('utf8', 0, Math.max(maxBytes, 0));
}
