import { createHashId } from '../base/hash.ts';

/** The id of a set of changes that are applied together, such as `2027-01-04.3fa9c1`. */
export function createBatchId(day: string, memberIds: readonly string[]): string {
  return `${day}.${createHashId(memberIds).slice(0, 6)}`;
}

/** The day of the run that created `batch`. Under `--force-day` it can differ from the clock's day. */
export function getBatchDay(batch: string): string {
  return batch.slice(0, 10);
}
