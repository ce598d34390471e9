import type { CheckLogEntry } from '../../domain/check.ts';
import type { IndexedCheck, IndexedLearning, RecallIndex } from '../recall-index.ts';
import type { CheckStateStore } from './state.ts';

/** What enforcement reads and writes in one hook process. */
export interface CheckSession {
  /** Its `notes` include the learning of each check that may act on the event, unless that is out of scope. */
  index: RecallIndex;
  /** Memoized. */
  openState(this: void): CheckStateStore;
  logAction(this: void, entry: Pick<CheckLogEntry, 'learning' | 'action' | 'guard'>): void;
}

export function findLearningOfCheck(
  { notes }: RecallIndex,
  { learningKey }: IndexedCheck,
): IndexedLearning | undefined {
  return notes.find(({ key }) => key === learningKey);
}
