import type { TokenCounts } from '../domain/event.ts';
import { copyString } from '../text/truncate.ts';

const COLUMN_COUNT = 4;
const OUTPUT_COLUMN = 1;

/** `tokens` has `COLUMN_COUNT` numbers per reply. Flat arrays are faster to send between threads than objects. */
export interface ReplyUsage {
  replies: string[];
  tokens: number[];
}

export function recordUsage({ replies, tokens }: ReplyUsage, reply: string, reported: TokenCounts): void {
  if (replies.at(-1) !== reply) replies.push(copyString(reply));
  mergeLargestCounts(tokens, replies.length - 1, reported, 0);
}

/** Counts each reply once, in however many files it is found. */
export class UsageTotals {
  readonly #rows = new Map<string, number>();
  readonly #tokens: number[] = [];

  add({ replies, tokens }: ReplyUsage): void {
    replies.forEach((reply, index) => {
      const existingRow = this.#rows.get(reply);
      if (existingRow === undefined) this.#rows.set(reply, this.#rows.size);
      mergeLargestCounts(this.#tokens, existingRow ?? this.#rows.size - 1, tokens, index);
    });
  }

  computeTotals(): TokenCounts {
    const totals: TokenCounts = [0, 0, 0, 0];
    this.#tokens.forEach(
      (amount, index) => (totals[index % COLUMN_COUNT] = (totals[index % COLUMN_COUNT] as number) + amount),
    );
    return totals;
  }
}

// One reply is reported once for each of its blocks, with counts that only grow.
function mergeLargestCounts(stored: number[], row: number, reported: readonly number[], reportedRow: number): void {
  const targetOffset = row * COLUMN_COUNT;
  const sourceOffset = reportedRow * COLUMN_COUNT;
  if (
    targetOffset < stored.length &&
    (reported[sourceOffset + OUTPUT_COLUMN] as number) < (stored[targetOffset + OUTPUT_COLUMN] as number)
  )
    return;
  for (let column = 0; column < COLUMN_COUNT; column++)
    stored[targetOffset + column] = reported[sourceOffset + column] as number;
}
