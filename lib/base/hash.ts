import { hash } from 'node:crypto';

export function computeSha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

/** A short id that depends only on `parts`, so that work repeated after a crash gets the same ids. */
export function createHashId(...parts: unknown[]): string {
  return computeSha256(JSON.stringify(parts)).slice(0, 12);
}
