import { asText, type JsonFields, extractTextBlocks } from '../transcripts/fields.ts';
import { isClientGenerated } from './authorship.ts';

const MAX_ENTRIES = 50;
const COMMAND_PREFIX = /^(?:\/[\w:-]+(?:\s|$)|!)/;

export interface QueuedMessage {
  text: string;
  at: string;
}

interface QueueEntry extends QueuedMessage {
  dequeuedAt: string | null;
  isEmitted: boolean;
}

/**
 * Messages typed while the agent is busy. Most appear again in a record with a uuid, which is the better
 * source because forks copy it. The others exist only in `queue-operation` records.
 */
export class MessageQueue {
  #entries: QueueEntry[] = [];

  /** Returns the messages that were already emitted and that `record` withdraws. */
  applyOperation(record: JsonFields, at: string): QueuedMessage[] {
    const text = extractTextBlocks(record.content).join('\n').trim();
    const operation = asText(record.operation);
    if (operation === 'enqueue' && text !== '' && !isClientGenerated(text) && !COMMAND_PREFIX.test(text)) {
      this.#entries = [...this.#entries.slice(-MAX_ENTRIES), { text, at, dequeuedAt: null, isEmitted: false }];
    } else if (operation === 'remove') {
      const entry = this.#entries.find(
        (candidate) => candidate.dequeuedAt === null && (text === '' || candidate.text === text),
      );
      if (entry) entry.dequeuedAt = at;
    } else if (operation === 'popAll') {
      // The user withdrew them for editing.
      const withdrawnEntries = this.#entries.filter((entry) => entry.dequeuedAt === null && entry.isEmitted);
      this.#entries = this.#entries.filter((entry) => entry.dequeuedAt !== null);
      return withdrawnEntries;
    }
    return [];
  }

  /** Records that `message` has appeared in a separate record. Returns its entry if that was already emitted. */
  markDelivered(message: string): QueuedMessage | null {
    const text = message.trim();
    const duplicate = this.#entries.findLast((entry) => entry.text === text);
    // Several queued messages can be concatenated into one record.
    this.#entries = this.#entries.filter((entry) =>
      duplicate ? entry !== duplicate : entry.isEmitted || !text.includes(entry.text),
    );
    return duplicate?.isEmitted ? duplicate : null;
  }

  /**
   * Removes and returns the messages that a reply at `at` has answered: no record of them follows. Compares
   * timestamps, not record order, because an earlier reply can be written after the removal.
   */
  takeAnswered(at: string): QueuedMessage[] {
    if (this.#entries.length === 0) return [];
    const answeredEntries = this.#entries.filter(({ dequeuedAt }) => dequeuedAt !== null && dequeuedAt < at);
    this.#entries = this.#entries.filter((entry) => !answeredEntries.includes(entry));
    return answeredEntries.filter((entry) => !entry.isEmitted);
  }

  /** Returns the messages that are not yet emitted. Their entries are retained, since their records may still follow. */
  takeRemaining(): QueuedMessage[] {
    const remainingEntries = this.#entries.filter((entry) => !entry.isEmitted);
    for (const entry of remainingEntries) entry.isEmitted = true;
    return remainingEntries;
  }
}
