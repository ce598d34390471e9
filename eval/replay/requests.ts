import { subscribe, unsubscribe } from 'node:diagnostics_channel';

const CHANNEL_NAME = 'undici:request:bodyChunkSent';

/** Records the body of each HTTP request that this process sends, whether to the stand-in or to a real model. */
export class RequestRecorder implements Disposable {
  readonly #chunksByRequest = new Map<object, Buffer[]>();

  constructor() {
    subscribe(CHANNEL_NAME, this.#recordChunk);
  }

  getBodies(): string[] {
    return [...this.#chunksByRequest.values()].map((chunks) => Buffer.concat(chunks).toString());
  }

  [Symbol.dispose](): void {
    unsubscribe(CHANNEL_NAME, this.#recordChunk);
  }

  readonly #recordChunk = (message: unknown): void => {
    const { request, chunk } = message as { request: object; chunk: Uint8Array | string };
    this.#chunksByRequest.getOrInsert(request, []).push(Buffer.from(chunk));
  };
}
