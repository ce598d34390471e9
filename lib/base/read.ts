import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { DreamError, getErrnoCode } from './errors.ts';

const READ_CHUNK_BYTES = 64 * 1024;

/** The file's text without its byte order mark, or null when there is no such file. */
export function readText(path: string): string | null {
  return ignoreEnoent(() => new TextDecoder().decode(readFileSync(path)));
}

/** Yields `readText(path).split('\n')` without holding the whole file in memory. A missing file has no lines. */
export function* readLines(path: string): Generator<string> {
  const descriptor = ignoreEnoent(() => openSync(path, 'r'));
  if (descriptor === null) return;
  try {
    const decoder = new TextDecoder();
    const buffer = Buffer.allocUnsafe(READ_CHUNK_BYTES);
    let pendingChunks: Buffer[] = [];
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      const chunk = buffer.subarray(0, size);
      const end = chunk.lastIndexOf('\n');
      if (end >= 0) {
        yield* decoder.decode(Buffer.concat([...pendingChunks, chunk.subarray(0, end)])).split('\n');
        pendingChunks = [];
      }
      pendingChunks.push(Buffer.from(chunk.subarray(end + 1)));
    }
    yield decoder.decode(Buffer.concat(pendingChunks));
  } finally {
    closeSync(descriptor);
  }
}

/** `readText` for a user's file that is imported or rewritten: it throws `not_text` instead of replacing bytes. */
export function readStrictText(path: string, options?: { ignoreBOM: boolean }): string | null {
  return ignoreEnoent(() => decodeUtf8(readFileSync(path), path, options));
}

/** `path` names the file in the error. With `ignoreBOM`, a byte order mark stays in the text. */
export function decodeUtf8(bytes: Uint8Array, path: string, options?: { ignoreBOM: boolean }): string {
  try {
    return new TextDecoder('utf-8', { ...options, fatal: true }).decode(bytes);
  } catch (cause) {
    if (getErrnoCode(cause) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw cause;
    throw createEncodingError(path);
  }
}

export function createEncodingError(path: string): DreamError {
  return new DreamError('not_text', `${path} is not UTF-8 text, and was left as it is.`, 'Save it as UTF-8.');
}

export function isEncodingError(error: unknown): error is DreamError {
  return error instanceof DreamError && error.code === 'not_text';
}

/** Changes whenever the file at `path` is written, replaced or deleted. */
export function getFileRevision(path: string): string {
  const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
  return `${stats?.ino} ${stats?.size} ${stats?.ctimeNs}`;
}

/** The sorted names in `directory` that end in `suffix`. A missing directory is empty. */
export function listFileNames(directory: string, suffix = ''): string[] {
  return (ignoreEnoent(() => readdirSync(directory)) ?? []).filter((name) => name.endsWith(suffix)).sort();
}

export function ignoreEnoent<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (getErrnoCode(error) === 'ENOENT') return null;
    throw error;
  }
}

/** The last `maxBytes` of a file. A missing file is empty. */
export function readFileEnd(path: string, maxBytes: number): Buffer {
  const descriptor = ignoreEnoent(() => openSync(path, 'r'));
  if (descriptor === null) return Buffer.alloc(0);
  try {
    const { size } = fstatSync(descriptor);
    const buffer = Buffer.allocUnsafe(Math.min(size, maxBytes));
    return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, size - buffer.length));
  } finally {
    closeSync(descriptor);
  }
}
