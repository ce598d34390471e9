import type { Context } from '../domain/context.ts';
import type { Evidence } from '../domain/evidence.ts';
import { memoizeResult } from '../base/memoize.ts';
import { readAnalysisState } from '../evidence/candidates.ts';
import { trimQueue } from '../evidence/queue.ts';
import { detectStatedRules } from './stated/detect.ts';
import { isTypedTurn } from './stated/verbatim-draft.ts';
import { looksLikeRule } from './urgency.ts';

const BYTES_PER_MB = 1_000_000;
const PRIORITY = { billed: 3, statedRule: 2, likelyLearning: 1, other: 0 };

/** Reduces the queue to `queue_max_mb`, keeping what most likely yields a learning. Returns the number of removed rows. */
export function enforceQueueLimit({ home, config }: Pick<Context, 'home' | 'config'>): number {
  const getBatchedIds = memoizeResult(
    () =>
      new Set(
        readAnalysisState(home)
          .batched.flat()
          .map(({ id }) => id),
      ),
  );
  return trimQueue(home, config.queue_max_mb * BYTES_PER_MB, (row) =>
    getBatchedIds().has(row.id) ? PRIORITY.billed : getContentPriority(row),
  );
}

function getContentPriority(row: Evidence): number {
  if (!isTypedTurn(row))
    return row.kind === 'friction' && row.sightings.length > 1 ? PRIORITY.likelyLearning : PRIORITY.other;
  if (detectStatedRules(row.text).length > 0) return PRIORITY.statedRule;
  return looksLikeRule(row.text) ? PRIORITY.likelyLearning : PRIORITY.other;
}
