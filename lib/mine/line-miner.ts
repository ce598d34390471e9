import { basename } from 'node:path';
import type { TranscriptFormat, TranscriptReader } from '../agents/agent.ts';
import { ImageDataStripper } from '../agents/transcripts/images.ts';
import { LineSplitter, type RawLine } from '../agents/transcripts/lines.ts';
import { parseLine } from '../agents/transcripts/records.ts';
import { createHashId } from '../base/hash.ts';
import type { SchemaDrift } from '../domain/cursor.ts';
import type { SessionMetadata } from '../domain/event.ts';
import { detectSchemaDrift } from './canary.ts';
import type { MiningJob } from './mine-file.ts';
import type { MiningResult } from './mining-result.ts';
import { RecordFilter } from './record-filter.ts';
import { TranscriptMiner } from './transcript-miner.ts';
import type { TurnTracker } from './turn-tracker.ts';

/** The input size after which a transcript's results are yielded, to bound memory use. */
export const RESULT_CHUNK_BYTES = 16 * 1024 * 1024;

/** Mines the JSON lines of one transcript, which the caller pushes to `lineSplitter`. */
export class LineMiner {
  readonly metadata: SessionMetadata;
  readonly lineSplitter: LineSplitter;
  hasExcludedLines = false;
  readonly #recordPrefix: string;
  readonly #isFastPathEnabled: boolean;
  readonly #miner: TranscriptMiner;
  readonly #reader: TranscriptReader;
  readonly #filter: RecordFilter | undefined;

  constructor(format: TranscriptFormat, { file, plain, exclusion, activityOnly }: MiningJob) {
    this.metadata = { session: createHashId(basename(file.path)), cwd: null, remote: null, isInteractive: true };
    this.lineSplitter = new LineSplitter((line) => this.#processLine(line), plain ? null : new ImageDataStripper());
    this.#recordPrefix = format.recordPrefix;
    this.#isFastPathEnabled = !plain;
    this.#filter = exclusion && new RecordFilter(exclusion, format);
    this.#miner = new TranscriptMiner(format.agentName, this.metadata, activityOnly);
    this.#reader = format.createReader(this.metadata, (event) => this.#miner.handleEvent(event));
  }

  /** Returns and resets the accumulated results, and adds their turns to `turnTracker`. */
  drainResult(turnTracker?: TurnTracker): MiningResult {
    const result = this.#miner.drainResult();
    turnTracker?.addTurns(result);
    return result;
  }

  detectDrift(): SchemaDrift | null {
    return this.hasExcludedLines ? null : detectSchemaDrift(this.#miner.eventCounts, this.metadata.isInteractive);
  }

  /** Reads a last line that lacks only its newline. Returns the length of one that is still being written. */
  flushLastLine(): number {
    const length = this.lineSplitter.unfinishedBytes;
    const lastLine = this.lineSplitter.takeUnfinished();
    const isComplete = lastLine === null || !parseLine(lastLine, this.#recordPrefix).isCorrupt;
    if (isComplete) this.#processLine(lastLine);
    this.#reader.flush();
    this.#miner.flush();
    return isComplete ? 0 : length;
  }

  #processLine(line: RawLine | null): void {
    if (line === null) return this.#miner.incrementCount('dropped.line_too_long');
    // The first `cwd` must reach the reader. If that one is excluded, the caller discards the whole transcript.
    if (this.#filter?.isExcluded(line) && this.metadata.cwd !== null) {
      this.hasExcludedLines = true;
      return this.#miner.incrementCount('dropped.excluded_record');
    }
    if (line.length === 0 || (this.#isFastPathEnabled && this.#reader.readFast?.(line))) return;
    const { records, isCorrupt } = parseLine(line, this.#recordPrefix);
    if (isCorrupt) {
      this.#miner.incrementCount('dropped.damaged_line');
      this.#miner.eventCounts.unknown_record++;
    }
    for (const record of records) this.#reader.read(record);
  }
}
