import { readSync } from 'node:fs';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../../domain/limits.ts';
import type { ImageDataStripper } from './images.ts';

/**
 * An undecoded line: one character per byte. Decoding UTF-8 costs half as much as parsing, and most of a transcript is
 * never inspected. JSON syntax is identical in both encodings.
 */
export type RawLine = string;

// Node allocates longer strings outside the young generation, where they cost more to allocate and free.
const CHUNK_BYTES = 120 * 1024;
const sharedChunk = Buffer.allocUnsafe(CHUNK_BYTES);

export function decodeLine(line: RawLine): string {
  return Buffer.byteLength(line) === line.length ? line : Buffer.from(line, 'latin1').toString();
}

/**
 * Reads up to `CHUNK_BYTES` between `start` and `end` into a shared buffer, which this thread's next call overwrites.
 */
export function readChunk(descriptor: number, start: number, end: number): Buffer {
  return sharedChunk.subarray(0, readSync(descriptor, sharedChunk, 0, Math.min(CHUNK_BYTES, end - start), start));
}

export function* readChunks(descriptor: number, start: number, end: number): Generator<Buffer> {
  for (let position = start; position < end;) {
    const chunk = readChunk(descriptor, position, end);
    if (chunk.length === 0) return;
    position += chunk.length;
    yield chunk;
  }
}

/** Splits on the newline byte alone: readline would also split at U+2028 inside a JSON string. */
export class LineSplitter {
  /** The byte length of the unterminated line. */
  unfinishedBytes = 0;
  #unfinished = '';
  readonly #onLine: (line: RawLine | null) => void;
  readonly #imageStripper: ImageDataStripper | null;

  /** `onLine` receives null instead of a line longer than `MAX_TRANSCRIPT_LINE_BYTES`. */
  constructor(onLine: (line: RawLine | null) => void, imageStripper: ImageDataStripper | null) {
    this.#onLine = onLine;
    this.#imageStripper = imageStripper;
  }

  push(chunk: Buffer): void {
    const text = chunk.toString('latin1');
    let start = 0;
    for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', start)) {
      const fragment = text.slice(start, end);
      if (this.unfinishedBytes > 0) this.#appendFragment(fragment);
      this.#onLine(this.unfinishedBytes > 0 ? this.takeUnfinished() : fragment);
      start = end + 1;
    }
    this.#appendFragment(text.slice(start));
  }

  takeUnfinished(): RawLine | null {
    const line = this.unfinishedBytes > MAX_TRANSCRIPT_LINE_BYTES ? null : this.#unfinished;
    this.#unfinished = '';
    this.unfinishedBytes = 0;
    return line;
  }

  #appendFragment(fragment: RawLine): void {
    this.unfinishedBytes += fragment.length;
    const stripped = this.#imageStripper?.stripChunk(fragment) ?? fragment;
    this.#unfinished = this.unfinishedBytes > MAX_TRANSCRIPT_LINE_BYTES ? '' : this.#unfinished + stripped;
  }
}
