import { closeSync, openSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { toErrorDetails, getErrnoCode } from '../base/errors.ts';
import type { Cursor } from '../domain/cursor.ts';
import type { SessionMetadata } from '../domain/event.ts';
import type { TranscriptFormat } from '../agents/agent.ts';
import { getTranscriptAgent } from '../agents/registry.ts';
import type { TranscriptFile } from '../agents/transcripts/discover.ts';
import { readChunk, readChunks } from '../agents/transcripts/lines.ts';
import { LineMiner, RESULT_CHUNK_BYTES } from './line-miner.ts';
import { mineDatabaseSession } from './mine-database-session.ts';
import { type MiningResult, createMiningResult } from './mining-result.ts';
import type { ExclusionSettings } from './record-filter.ts';
import { TurnTracker } from './turn-tracker.ts';

const MEGABYTE = 1024 * 1024;
const REPLAYED_HEAD_BYTES = MEGABYTE;
const REPLAYED_TAIL_BYTES = 8 * MEGABYTE;
const FINGERPRINT_BYTES = 2048;

export interface MiningJob {
  file: TranscriptFile;
  /** The cursor of the previous run. */
  from: Pick<Cursor, 'offset' | 'fingerprint' | 'turns'> | null;
  /** Disables the fast paths, so that tests can compare them with a full parse. */
  plain?: boolean;
  /** Omits the evidence, for a report that reads only the activity. */
  activityOnly?: boolean | undefined;
  exclusion?: ExclusionSettings | undefined;
}

type FileEndState = Pick<Cursor, 'offset' | 'fingerprint' | 'drift' | 'turns'> | { error: string };

/** A large file yields several chunks, to bound memory use. Only the last has an `endState`. */
export interface ResultChunk {
  metadata: SessionMetadata;
  result: MiningResult;
  endState: FileEndState | null;
}

export async function* mineFile(job: MiningJob): AsyncGenerator<ResultChunk> {
  const format = getTranscriptAgent(job.file.agent).transcripts;
  const miner = new LineMiner(format, job);
  let descriptor: number | null = null;
  try {
    if (format.database) return yield* mineDatabaseSession(format.database, miner, job);
    descriptor = openSync(job.file.path, 'r');
    yield* mineOpenFile(descriptor, format, miner, job);
  } catch (error) {
    const endState = { error: getErrnoCode(error) ?? toErrorDetails(error).message };
    yield { metadata: miner.metadata, result: createMiningResult(), endState };
  } finally {
    if (descriptor !== null) closeSync(descriptor);
  }
}

async function* mineOpenFile(
  descriptor: number,
  format: TranscriptFormat,
  miner: LineMiner,
  { file, from, exclusion }: MiningJob,
): AsyncGenerator<ResultChunk> {
  const { metadata } = miner;
  const unpacked = format.decompress?.(file.path);
  const canResume =
    !unpacked && from && from.offset <= file.size && computeFingerprint(descriptor, from.offset) === from.fingerprint;
  const start = canResume ? from.offset : 0;
  // The line that set the current `cwd` can be anywhere before `start`.
  if (start > 0) restoreParserState(descriptor, miner, start, Boolean(exclusion && format.cwdChangePattern));

  const turnTracker = format.deletesUndoneTurns ? new TurnTracker(from?.turns) : undefined;
  let [byteCount, yieldedByteCount] = [0, 0];
  for await (const chunk of unpacked ?? readChunks(descriptor, start, file.size)) {
    miner.lineSplitter.push(chunk);
    byteCount += chunk.length;
    if (byteCount - yieldedByteCount < RESULT_CHUNK_BYTES || metadata.cwd === null) continue;
    yieldedByteCount = byteCount;
    yield { metadata, result: miner.drainResult(turnTracker), endState: null };
  }
  const unreadByteCount = miner.flushLastLine();
  const result = miner.drainResult(turnTracker);
  result.counts.bytes = byteCount - unreadByteCount;
  const offset = unpacked ? 0 : start + byteCount - unreadByteCount;
  const fingerprint = computeFingerprint(descriptor, offset);
  const drift = miner.detectDrift();
  // Only a complete read shows that a turn is gone.
  const isPartialRead = start > 0 || miner.hasExcludedLines || (drift ?? 'none') !== 'none';
  const turns = turnTracker?.rewindDeletedTurns(result, () => isPartialRead);
  yield { metadata, result, endState: { offset, fingerprint, drift, ...(turns && { turns }) } };
}

/**
 * Restores the parser state at `offset`, such as pending calls and failure streaks, by replaying earlier lines and
 * discarding their results. No parser state is stored, so none can be stale.
 */
function restoreParserState(descriptor: number, miner: LineMiner, offset: number, needsAllLines: boolean): void {
  const { lineSplitter, metadata } = miner;
  const headEnd = Math.min(offset, REPLAYED_HEAD_BYTES);
  const tailStart = needsAllLines ? 0 : Math.max(headEnd, offset - REPLAYED_TAIL_BYTES);
  let position = 0;
  for (const chunk of readChunks(descriptor, 0, tailStart)) {
    lineSplitter.push(chunk);
    position += chunk.length;
    if (position >= headEnd && metadata.cwd !== null) break;
  }
  if (position < tailStart) lineSplitter.takeUnfinished();
  for (const chunk of readChunks(descriptor, tailStart, offset)) lineSplitter.push(chunk);
  miner.flushLastLine();
  miner.drainResult();
}

function computeFingerprint(descriptor: number, offset: number): string {
  const length = Math.min(offset, FINGERPRINT_BYTES);
  const computeChecksum = (start: number): number => crc32(readChunk(descriptor, start, start + length));
  return length === 0 ? '' : `${computeChecksum(0)}-${computeChecksum(offset - length)}`;
}
