// The fault tests that every model backend must pass.
import { expect, test } from 'vitest';
import * as z from 'zod';
import { openModel } from '../../lib/model/model.ts';
import { createSystemPrompt } from '../../lib/model/prompt.ts';
import { startModelServer } from './model-server.ts';
import { createSandbox } from './sandbox.ts';

export const PROBE_REQUEST = {
  name: 'probe',
  prompt: createSystemPrompt('Answer.'),
  input: 'one',
  schema: z.object({ word: z.string() }),
};

/**
 * Defines the tests for one backend. `connect(sandbox, url)` directs it to the mock at `url`, and returns its settings.
 * `createReply(answer)` is the mock's reply for a JSON answer. Each of `exhaustedCaps` is a config that allows no call.
 */
export function defineFaultTests({ model, connect, createReply = (answer) => ({ answer }), exhaustedCaps = [] }) {
  const validReply = createReply({ word: 'yes' });

  async function createFixture(script, config = {}) {
    const cost_pricing = { [model]: { input_per_million: 1, output_per_million: 1 } };
    const sandbox = createSandbox();
    const server = await startModelServer(script);
    sandbox.configure({ ...(await connect(sandbox, server.url)), model_retries: 0, cost_pricing, ...config });
    const openedModel = openModel(sandbox.context()).model;
    return { server, sendRequest: (input = 'one') => openedModel.sendRequest({ ...PROBE_REQUEST, model, input }) };
  }

  test.each([
    ['an outage', { status: 503 }, 'unavailable'],
    ['a rejected key', { status: 401 }, 'unavailable'],
    ['a lost connection', { disconnectAfter: '' }, 'unavailable'],
    ['a body that is not JSON', { raw: '<html>' }, 'unavailable'],
    ['truncation', { text: '{"word":"yes"}', stop_reason: 'max_tokens' }, 'truncated'],
    ['prose', { text: 'Certainly.' }, 'invalid'],
    ['JSON of another schema', createReply({ word: 1 }), 'invalid'],
  ])('%s is a red failure', async (_name, reply, kind) => {
    const { sendRequest } = await createFixture(reply);
    expect(await sendRequest()).toMatchObject({ kind, problem: { severity: 'red' } });
  });

  test('a failure is not cached, and a success is', async () => {
    const { server, sendRequest } = await createFixture({ text: 'Certainly.' });
    await sendRequest();
    server.script = validReply;
    expect(await sendRequest()).toMatchObject({ kind: 'success', value: { word: 'yes' } });
    server.script = { status: 503 };
    expect(await sendRequest()).toMatchObject({ kind: 'success', cost_usd: 0 });
  });

  test('nothing is sent after three consecutive outages', async () => {
    const { server, sendRequest } = await createFixture({ status: 503 });
    for (const input of ['one', 'two', 'three']) await sendRequest(input);
    server.script = validReply;
    expect((await sendRequest('four')).kind).toBe('unavailable');
  });

  test('a server that never responds causes a timeout', async () => {
    const { sendRequest } = await createFixture({ hang: true }, { model_timeout_seconds: 0.5 });
    expect((await sendRequest()).problem.code).toBe('api_timeout');
  });

  test.each([{ daily_cost_cap_usd: 0 }, { module_budget_usd_30d: 0 }, ...exhaustedCaps])(
    'nothing is sent with %j',
    async (config) => {
      const { server, sendRequest } = await createFixture(validReply, config);
      expect(await sendRequest()).toMatchObject({ kind: 'over_budget', problem: { severity: 'yellow' } });
      expect(server.requests).toEqual([]);
    },
  );
}
