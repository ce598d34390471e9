// A project's index: a table of line offsets, then JSON lines with the header, the columns and the learnings. A hook
// reads the columns that its event needs and only the learnings that they select, so a large store hardly slows it.
import { closeSync, openSync, readSync } from 'node:fs';
import { countBy } from '../base/collections.ts';
import { toMarkId } from '../text/export-block.ts';
import type { IndexedLearning, RecallIndex } from './recall-index.ts';

const OFFSET_DIGITS = 10;

/** A rank is an index into `notes`. Flat lists and strings parse several times faster than nested lists. */
const COLUMNS = {
  markIds: (notes): string[] => notes.map(({ id }) => toMarkId(id)),
  keys: (notes): string[] => notes.map(({ key }) => key),
  /** ` <keywords> #<rank>` for each learning. */
  keywords: (notes): string => notes.map(({ keywords }, rank) => ` ${keywords} #${rank}`).join(''),
  /** The ranks of the user-stated learnings, by descending `statedSeq`. */
  statedRanks: (notes): number[] =>
    findRanks(notes, ({ statedSeq }) => statedSeq !== undefined).sort(
      (left, right) => (notes[right]?.statedSeq ?? 0) - (notes[left]?.statedSeq ?? 0),
    ),
  promptAnnouncementRanks: (notes): number[] => findRanks(notes, ({ announcement }) => announcement === 'next-prompt'),
  anchors: listAnchors,
} satisfies Record<string, (notes: readonly IndexedLearning[]) => unknown>;
type ColumnName = keyof typeof COLUMNS;

/** Says which store an index was built from. */
export interface IndexMetadata {
  project: string;
  fingerprint: string;
  /** The local repositories of that name. A newly seen one can change which synced learnings belong to it. */
  namesakes: string;
  built_at: string;
  /** When a hook last had to build it. */
  requested_at: string | null;
}

export interface IndexFile {
  header: IndexMetadata & Omit<RecallIndex, 'notes'> & { learningCount: number };
  readColumn<Name extends ColumnName>(this: void, name: Name): ReturnType<(typeof COLUMNS)[Name]>;
  readLearning(this: void, rank: number): IndexedLearning;
}

export function serializeIndex({ notes, ...settings }: RecallIndex, metadata: IndexMetadata): Buffer {
  const header: IndexFile['header'] = { ...metadata, ...settings, learningCount: notes.length };
  const columns = Object.values(COLUMNS).map((buildColumn) => buildColumn(notes));
  const lines = [header, ...columns, ...notes].map((value) => `\n${JSON.stringify(value)}`);
  let offset = OFFSET_DIGITS * (lines.length + 1);
  const offsets = [offset, ...lines.map((line) => (offset += Buffer.byteLength(line)))];
  return Buffer.from([...offsets.map((value) => String(value).padStart(OFFSET_DIGITS)), ...lines].join(''));
}

/** Returns null if `path` is missing or corrupt. `read` must not keep the file. */
export function readIndexFile<T>(path: string, read: (file: IndexFile) => T): T | null {
  let descriptor: number | undefined;
  try {
    const openDescriptor = (descriptor = openSync(path, 'r'));
    return read(
      parseIndex((start, end) => {
        const buffer = Buffer.allocUnsafe(end - start);
        return buffer.toString('utf8', 0, readSync(openDescriptor, buffer, { position: start }));
      }),
    );
  } catch {
    return null;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** `readRange` returns the text between two byte offsets. */
export function parseIndex(readRange: (start: number, end: number) => string): IndexFile {
  const parseLine = <T>(index: number): T => {
    const offsets = readRange(OFFSET_DIGITS * index, OFFSET_DIGITS * (index + 2));
    return JSON.parse(readRange(Number(offsets.slice(0, OFFSET_DIGITS)), Number(offsets.slice(OFFSET_DIGITS)))) as T;
  };
  const columnNames = Object.keys(COLUMNS);
  const learnings = new Map<number, IndexedLearning>();
  return {
    header: parseLine(0),
    readColumn: (name) => parseLine(1 + columnNames.indexOf(name)),
    readLearning: (rank) => learnings.getOrInsertComputed(rank, () => parseLine(1 + columnNames.length + rank)),
  };
}

export function findRanks<T>(column: readonly T[], predicate: (value: T) => boolean): number[] {
  const ranks: number[] = [];
  column.forEach((value, rank) => predicate(value) && ranks.push(rank));
  return ranks;
}

/**
 * A learning's matchers can match only a text that contains one of its `words`: the rarest of each alternative. Both
 * lists are separated by spaces, and each item of `ranks` has the comma-separated ranks of one word.
 */
function listAnchors(notes: readonly IndexedLearning[]): { words: string; ranks: string } {
  const alternatives = notes.flatMap(({ trigger, mistake }, rank) =>
    [trigger, mistake].flatMap((matcher) => matcher?.literals ?? []).map((words) => ({ words, rank })),
  );
  const frequencies = countBy(
    alternatives.flatMap(({ words }) => words),
    (word) => word,
  );
  const compareRarity = (left: string, right: string): number =>
    (frequencies[left] ?? 0) - (frequencies[right] ?? 0) || right.length - left.length;
  const groups = Map.groupBy(alternatives, ({ words }) => words.toSorted(compareRarity)[0] ?? '');
  return {
    words: [...groups.keys()].join(' '),
    ranks: Array.from(groups.values(), (group) => [...new Set(group.map(({ rank }) => rank))].join(',')).join(' '),
  };
}
