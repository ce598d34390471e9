import { createHashId } from '../base/hash.ts';
import type { HomePaths } from '../base/paths.ts';
import { getWriterName } from '../journal/writer-name.ts';
import type { Store } from './store.ts';
import { type BlockSegment, toMarkId } from '../text/export-block.ts';
import { listKnownIds } from './known-ids.ts';

const TAG_LENGTH = 8;

export interface Ownership {
  /** Marks the entries that this machine adds. */
  tag: string;
  isOwn: (segment: Pick<BlockSegment, 'id' | 'owner'>) => boolean;
}

/**
 * A store owns the entries tagged by any machine that syncs with it. The id alone decides only for an entry without
 * a tag, because two people can hold a learning under one id.
 */
export function resolveOwnership(home: HomePaths, store: Store): Ownership {
  const localWriter = getWriterName(home);
  const writers = new Set([localWriter, ...store.transactions.map(({ writer }) => writer)]);
  const tags = new Set(writers.values().map(deriveTag));
  const knownIds = new Set(listKnownIds(store).values().map(toMarkId));
  return {
    tag: deriveTag(localWriter),
    isOwn: ({ id, owner }) => id !== undefined && (owner === undefined ? knownIds.has(id) : tags.has(owner)),
  };
}

function deriveTag(writer: string): string {
  return createHashId('export', writer).slice(0, TAG_LENGTH);
}
