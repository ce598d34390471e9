import type { MiningResult } from './mining-result.ts';

/** The record ids of the mined human turns of a transcript from which an undo deletes records. */
export class TurnTracker {
  readonly #storedRecords: readonly string[];
  readonly #readRecords = new Set<string>();

  /** `storedRecords` are the `turns` of the transcript's cursor. */
  constructor(storedRecords: readonly string[] = []) {
    this.#storedRecords = storedRecords;
  }

  addTurns({ activity, evidence }: MiningResult): void {
    for (const { kind, record } of activity) if (kind === 'prompt') this.#readRecords.add(record);
    // A turn that is only a paste has no activity.
    for (const { kind, sightings } of evidence) {
      if (kind === 'human_turn') for (const { record } of sightings) this.#readRecords.add(record);
    }
  }

  /** Adds to `result` a rewind of each stored turn that was not read again and fails `isPresent`. Returns the other turns. */
  rewindDeletedTurns(result: MiningResult, isPresent: (record: string) => boolean): string[] {
    const remainingRecords = new Set(this.#readRecords);
    for (const record of this.#storedRecords) {
      if (remainingRecords.has(record) || isPresent(record)) remainingRecords.add(record);
      else result.rewoundRecords.push(record);
    }
    return [...remainingRecords];
  }
}
