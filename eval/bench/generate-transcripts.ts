// Writes seeded Claude Code transcripts: tsx eval/bench/generate-transcripts.ts <projects directory> <MB> <files> [seed]
import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS } from '../../lib/base/clock.ts';
import { createSeededRandom } from '../random.ts';
import { GeneratedSession } from './transcript-session.ts';
import { createTextGenerator } from './transcript-text.ts';

const PROJECTS = ['shop', 'blog', 'billing', 'mobile', 'infra'];
const BYTES_PER_CALL = 12_000;
const MAX_CALLS_PER_TURN = 24;

export interface TranscriptSetOptions {
  /** The total size of all files. Each file contains at least one turn, which is about 2 kB. */
  bytes: number;
  files: number;
  seed?: number;
  /** The sessions start in the 30 days before this time. */
  endTime?: string;
}

/** Writes transcripts under `projectsRoot` in Claude Code's layout. Returns the number of bytes written. */
export function generateTranscripts(
  projectsRoot: string,
  { bytes, files, seed = 1, endTime = '2027-01-03' }: TranscriptSetOptions,
): number {
  const generator = createTextGenerator(createSeededRandom(seed));
  let writtenBytes = 0;
  for (let index = 0; index < files; index++) {
    const cwd = `/home/dev/${generator.pickElement(PROJECTS)}`;
    const session = new GeneratedSession(generator, cwd, Date.parse(endTime) - 30 * DAY_MS * (1 - index / files));
    const projectDirectory = join(projectsRoot, cwd.replaceAll('/', '-'));
    mkdirSync(projectDirectory, { recursive: true });
    const descriptor = openSync(join(projectDirectory, `${session.id}.jsonl`), 'w');
    const targetBytes = (bytes * (index + 1)) / files;
    do {
      const callCount = Math.min(
        generator.generateInteger(MAX_CALLS_PER_TURN),
        Math.floor((targetBytes - writtenBytes) / BYTES_PER_CALL),
      );
      const turnBuffer = Buffer.from(session.generateTurn(callCount));
      writeFileSync(descriptor, turnBuffer);
      writtenBytes += turnBuffer.length;
    } while (writtenBytes < targetBytes);
    closeSync(descriptor);
  }
  return writtenBytes;
}

if (process.argv[1] === import.meta.filename) {
  const [projectsRoot, ...numericArgs] = process.argv.slice(2);
  const [megabytes, files, seed = 1] = numericArgs.map(Number);
  if (!projectsRoot || !megabytes || !files)
    throw new Error('Usage: generate-transcripts.ts <projects directory> <MB> <files> [seed]');
  console.log(`${generateTranscripts(projectsRoot, { bytes: megabytes * 1e6, files, seed })} bytes`);
}
