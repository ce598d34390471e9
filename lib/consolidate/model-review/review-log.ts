import { join } from 'node:path';
import * as z from 'zod';
import { createHashId } from '../../base/hash.ts';
import { readJson, writeJson } from '../../base/json.ts';
import type { HomePaths } from '../../base/paths.ts';
import type { Learning } from '../../domain/learning.ts';
import type { Store } from '../../learnings/store.ts';

const reviewedHashesSchema = z.record(z.string(), z.string());

/** Tracks reviewed learnings by content hash, so an edit makes a learning unreviewed again. */
export interface ReviewLog {
  has(learning: Learning): boolean;
  add(learnings: readonly Learning[]): void;
}

export function openReviewLog(home: HomePaths, store: Store): ReviewLog {
  const path = join(home.state, 'reviewed.json');
  const storedHashes =
    readJson(path, reviewedHashesSchema, 'Delete it. The model then reviews every learning again.') ?? {};
  const reviewedHashes = new Map(Object.entries(storedHashes).filter(([id]) => store.getHead(id)));
  return {
    has(learning) {
      const [firstVersion] = store.listVersions(learning.id);
      const isCreatedByReview =
        firstVersion?.transaction.producer === 'consolidate' && firstVersion.transaction.model !== undefined;
      const reviewedHash =
        reviewedHashes.get(learning.id) ?? (isCreatedByReview ? computeContentHash(firstVersion.learning) : null);
      return reviewedHash === computeContentHash(learning);
    },
    add(learnings) {
      for (const learning of learnings) reviewedHashes.set(learning.id, computeContentHash(learning));
      writeJson(path, Object.fromEntries(reviewedHashes));
    },
  };
}

export function computeContentHash({ content, category, project }: Learning): string {
  return createHashId(content, category, project);
}
