import { closeSync, constants, openSync, readSync } from 'node:fs';

const CWD = /"cwd":\s*("(?:[^"\\]|\\.){1,8192}")/;
// A long first prompt precedes the `cwd` of its record.
const READ_SIZES = [16 * 1024, 512 * 1024, 16 * 1024 * 1024];

/** The first `cwd` in a transcript, which decides the session's project. Null if there is none yet. */
export function readFirstCwd(transcriptPath: string): string | null {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(transcriptPath, constants.O_RDONLY | constants.O_NONBLOCK);
    for (const size of READ_SIZES) {
      const buffer = Buffer.allocUnsafe(size);
      const byteCount = readSync(descriptor, buffer, 0, size, 0);
      const literal = CWD.exec(buffer.toString('utf8', 0, byteCount))?.[1];
      if (literal) return JSON.parse(literal) as string;
      if (byteCount < size) break;
    }
    return null;
  } catch {
    return null;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
