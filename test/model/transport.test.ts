import { Agent, buildConnector } from 'undici';
import { expect, test } from 'vitest';
import { createFetch } from '../../lib/model/transport.ts';
import { startModelServer } from '../support/model-server.ts';

/** A loopback server, and a dispatcher whose first `failureCount` connections fail with `code`. */
async function createFixture(code, failureCount) {
  const { url } = await startModelServer();
  const connect = buildConnector({});
  const attempts = [];
  const dispatcher = new Agent({
    connect(options, callback) {
      if (attempts.push(options) > failureCount) return connect(options, callback);
      return queueMicrotask(() => callback(Object.assign(new Error(code), { code }), null));
    },
  });
  return { url, dispatcher, attempts, transmission: { isSent: false } };
}

test.each(['EAI_AGAIN', 'ENOTFOUND', 'ENETUNREACH'])('after %s, a request waits for the network', async (code) => {
  const { url, dispatcher, transmission } = await createFixture(code, 5);
  expect((await createFetch(dispatcher, 60_000, 1)(url, { transmission })).status).toBe(404);
  expect(transmission.isSent).toBe(true);
});

test('the network timeout is bounded and shared by all requests', async () => {
  const { url, dispatcher, attempts, transmission } = await createFixture('ENOTFOUND', Infinity);
  const fetch = createFetch(dispatcher, 20, 1);
  await expect(fetch(url, { transmission })).rejects.toThrow('fetch failed');
  attempts.length = 0;
  await expect(fetch(url, { transmission })).rejects.toThrow('fetch failed');
  expect(attempts).toHaveLength(1);
  expect(transmission.isSent).toBe(false);
});

test('a refused connection is not retried', async () => {
  const { url, dispatcher, attempts } = await createFixture('ECONNREFUSED', 1);
  await expect(createFetch(dispatcher)(url, {})).rejects.toThrow('fetch failed');
  expect(attempts).toHaveLength(1);
});
