import { join } from 'node:path';
import * as z from 'zod';
import { createHashId } from '../base/hash.ts';
import { parseJson, writeJson } from '../base/json.ts';
import { readText } from '../base/read.ts';
import type { StepContext } from '../domain/context.ts';
import { getQueueRevision } from '../evidence/queue.ts';
import type { Store } from '../learnings/store.ts';

const checkpointSchema = z.object({ key: z.string(), waitingCount: z.number() });

/**
 * With no model the queue is never drained. The checkpoint lets a night skip it while neither the queue, the store nor
 * the settings have changed since the producers that need no model last read it.
 */
export class QueueCheckpoint {
  readonly #path: string;
  readonly #key: string;

  constructor({ home, config, slugs }: StepContext, store: Store) {
    this.#path = join(home.cache, 'queue-checkpoint.json');
    this.#key = createHashId(getQueueRevision(home), store.transactions.length, config, slugs);
  }

  /** The number of waiting rows, or null if the queue must be read. */
  readWaitingCount(): number | null {
    const saved = parseJson(readText(this.#path) ?? '', checkpointSchema);
    return saved.ok && saved.value.key === this.#key ? saved.value.waitingCount : null;
  }

  save(waitingCount: number): void {
    writeJson(this.#path, { key: this.#key, waitingCount });
  }
}
