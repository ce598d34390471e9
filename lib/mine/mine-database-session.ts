import { basename, dirname } from 'node:path';
import type { SessionSnapshot, TranscriptDatabase } from '../agents/transcripts/database.ts';
import { createHashId } from '../base/hash.ts';
import { type LineMiner, RESULT_CHUNK_BYTES } from './line-miner.ts';
import type { MiningJob, ResultChunk } from './mine-file.ts';
import { TurnTracker } from './turn-tracker.ts';

const REPLAYED_HEAD_ROWS = 10;
const REPLAYED_TAIL_ROWS = 200;

/** Mines the rows after the cursor, and rewinds the turns in the cursor that the session has lost. */
export function* mineDatabaseSession(
  database: TranscriptDatabase,
  miner: LineMiner,
  { file, from }: MiningJob,
): Generator<ResultChunk> {
  const { metadata, lineSplitter } = miner;
  using snapshot = database.openSession(dirname(file.path), basename(file.path), file.configDirectory);
  if (!snapshot) return yield { metadata, result: miner.drainResult(), endState: { error: 'ENOENT' } };
  const start = from && computeFingerprint(snapshot, from.offset) === from.fingerprint ? from.offset : 0;
  lineSplitter.push(snapshot.header);
  if (start > 0) restoreParserState(snapshot, miner, start);

  const turnTracker = new TurnTracker(from?.turns);
  let [byteCount, yieldedByteCount] = [0, 0];
  for (let index = start; index < snapshot.rowIds.length; index++) {
    const line = snapshot.readRow(index);
    lineSplitter.push(line);
    byteCount += line.length;
    if (byteCount - yieldedByteCount < RESULT_CHUNK_BYTES) continue;
    yieldedByteCount = byteCount;
    yield { metadata, result: miner.drainResult(turnTracker), endState: null };
  }
  miner.flushLastLine();
  const result = miner.drainResult(turnTracker);
  result.counts.bytes = byteCount;
  const turns = turnTracker.rewindDeletedTurns(result, (record) => snapshot.hasTurn(record));
  const offset = snapshot.finalRowCount;
  const fingerprint = computeFingerprint(snapshot, offset);
  yield { metadata, result, endState: { offset, fingerprint, drift: miner.detectDrift(), turns } };
}

/** Replays rows before `offset` and discards their results. */
function restoreParserState(snapshot: SessionSnapshot, miner: LineMiner, offset: number): void {
  for (let index = 0; index < offset; index++) {
    if (index < REPLAYED_HEAD_ROWS || index >= offset - REPLAYED_TAIL_ROWS)
      miner.lineSplitter.push(snapshot.readRow(index));
  }
  miner.flushLastLine();
  miner.drainResult();
}

function computeFingerprint({ rowIds }: SessionSnapshot, offset: number): string {
  return createHashId(rowIds.slice(0, offset).join());
}
