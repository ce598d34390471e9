import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { matcherSchema } from '../../lib/domain/matcher.ts';
import { openModel } from '../../lib/model/model.ts';
import { createSystemPrompt } from '../../lib/model/prompt.ts';
import { getSpendSummary } from '../../lib/model/spend.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const VALID_REPLY = { answer: { word: 'yes' }, usage: { input_tokens: 1000, output_tokens: 100 } };
const REQUEST = {
  name: 'probe',
  model: 'claude-sonnet-5-6',
  prompt: createSystemPrompt('Answer.'),
  input: 'one',
  schema: z.object({ word: z.string() }),
};

async function createFixture(script, config = {}) {
  const sandbox = createSandbox({ model_retries: 0, ...config });
  const server = (await startModelServer(script)).connect(sandbox);
  const sendRequest = (overrides = {}) => openModel(sandbox.context()).model.sendRequest({ ...REQUEST, ...overrides });
  return { sandbox, server, sendRequest };
}

test('without a key, openModel returns a yellow problem', () => {
  expect(openModel(createSandbox().context()).problem).toMatchObject({ code: 'no_api_key', severity: 'yellow' });
});

test('requests structured output with a cached prompt, in a schema that the API accepts', async () => {
  const { server, sendRequest } = await createFixture(VALID_REPLY);
  await sendRequest({ schema: z.object({ score: z.int().min(1), list: z.array(matcherSchema).max(3) }) });
  const { body, headers } = server.requests[0];
  expect(headers.authorization).toBe('Bearer dummy-key');
  expect(body.system).toEqual([{ type: 'text', text: 'Answer.', cache_control: { type: 'ephemeral' } }]);
  expect(Object.keys(body).sort()).toEqual(['max_tokens', 'messages', 'model', 'output_config', 'system']);
  expect(body.output_config.format.schema).toMatchObject({ additionalProperties: false, required: ['score', 'list'] });
  expect(JSON.stringify(body.output_config)).not.toMatch(/oneOf|minimum|maximum|maxItems|\$schema|effort/);
});

test('prices every kind of token, and reads the text after a thinking block', async () => {
  const usage = {
    input_tokens: 1e3,
    output_tokens: 1e3,
    cache_creation_input_tokens: 2e3,
    cache_read_input_tokens: 1e4,
  };
  const content = [
    { type: 'thinking', thinking: 'hm' },
    { type: 'text', text: '{"word":"yes"}' },
  ];
  const { sandbox, sendRequest } = await createFixture({ content, usage });
  expect(await sendRequest()).toEqual({ kind: 'success', value: { word: 'yes' }, cost_usd: 0.018 });
  expect(getSpendSummary(sandbox.context()).today).toBe(0.018);
});

test('a response is billed once, cached redacted, and pruned after 14 days', async () => {
  const { sandbox, server, sendRequest } = await createFixture({ answer: { word: 'DB_PASSWORD=hunter2hunter2' } });
  await sendRequest();
  expect(await sendRequest()).toMatchObject({ kind: 'success', cost_usd: 0 });
  expect(server.requests).toHaveLength(1);
  expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain('hunter2');
  sandbox.setClock(15);
  await sendRequest({ input: 'two' });
  expect(readdirSync(join(sandbox.home.cache, 'answers'))).toHaveLength(1);
});

test.each([
  [{ status: 401 }, 'unavailable', 'api_key_rejected'],
  [{ status: 403 }, 'unavailable', 'api_forbidden'],
  [{ status: 404 }, 'unavailable', 'model_not_found'],
  [{ status: 429 }, 'unavailable', 'api_rate_limited'],
  [{ status: 429, message: 'enforced_spend_limit_reached' }, 'unavailable', 'api_billing'],
  [{ status: 400, message: 'Your credit balance is too low' }, 'unavailable', 'api_billing'],
  [{ status: 529 }, 'unavailable', 'api_overloaded'],
  [{ status: 413 }, 'invalid', 'api_bad_request'],
  [{ raw: '<html>' }, 'unavailable', 'api_bad_reply'],
  [{ raw: '{}' }, 'unavailable', 'api_bad_reply'],
  [{ text: 'prose' }, 'invalid', 'model_bad_answer'],
  [{ answer: { word: 1 } }, 'invalid', 'model_bad_answer'],
  [{ ...VALID_REPLY, stop_reason: 'refusal' }, 'refused', 'model_refused'],
  [{ ...VALID_REPLY, stop_reason: 'max_tokens' }, 'truncated', 'model_truncated'],
  [{ ...VALID_REPLY, stop_reason: 'model_context_window_exceeded' }, 'truncated', 'model_truncated'],
  [{ ...VALID_REPLY, stop_reason: 'pause_turn' }, 'invalid', 'model_bad_answer'],
])('%j is %s with code %s, and is not cached', async (reply, kind, code) => {
  const { sendRequest } = await createFixture([reply, VALID_REPLY]);
  expect(await sendRequest()).toMatchObject({ kind, problem: { code, severity: 'red' } });
  expect((await sendRequest()).kind).toBe('success');
});

test('a timeout retains its reservation; a refused connection costs nothing', async () => {
  const { sandbox, sendRequest } = await createFixture({ hang: true }, { model_timeout_seconds: 0.2 });
  expect((await sendRequest()).problem.code).toBe('api_timeout');
  expect(getSpendSummary(sandbox.context()).today).toBeGreaterThan(0.16);
  const closedServer = createServer().listen(0, '127.0.0.1');
  await once(closedServer, 'listening');
  sandbox.env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${closedServer.address().port}`;
  closedServer.close();
  expect(await sendRequest()).toMatchObject({ cost_usd: 0, problem: { code: 'api_unreachable' } });
});

test('transient failures are retried, and each billed attempt counts', async () => {
  const { sendRequest } = await createFixture(
    [{ ...VALID_REPLY, stop_reason: 'schema_enforcement_failed' }, VALID_REPLY],
    { model_retries: 1 },
  );
  expect(await sendRequest()).toMatchObject({ kind: 'success', cost_usd: 0.006 });
});

test.each([
  [{ status: 401 }, 1],
  [{ status: 429, headers: { 'retry-after': '86400' } }, 3],
])('after %j, ten calls send %i requests', async (reply, expectedRequestCount) => {
  const { sandbox, server } = await createFixture(reply, { model_concurrency: 1, model_retries: 2 });
  const { model } = openModel(sandbox.context());
  await Promise.all(Array.from({ length: 10 }, (_, input) => model.sendRequest({ ...REQUEST, input })));
  expect(server.requests).toHaveLength(expectedRequestCount);
});

test('concurrent calls never exceed the cap, and wait for reservations to be released', async () => {
  const usage = { input_tokens: 0, output_tokens: 5000 };
  const { sandbox } = await createFixture({ ...VALID_REPLY, usage }, { daily_cost_cap_usd: 0.35 });
  const { model } = openModel(sandbox.context());
  const results = await Promise.all(Array.from({ length: 8 }, (_, input) => model.sendRequest({ ...REQUEST, input })));
  expect(results.filter(({ kind }) => kind === 'success')).toHaveLength(4);
  expect(results.filter(({ kind }) => kind === 'over_budget')).toHaveLength(4);
  expect(getSpendSummary(sandbox.context()).today).toBe(0.2);
});

test('an unknown model is rejected until it has a price, which may be zero', async () => {
  const { sandbox, server, sendRequest } = await createFixture(VALID_REPLY);
  expect((await sendRequest({ model: 'local' })).problem.fix).toContain('cost_pricing');
  expect(server.requests).toEqual([]);
  sandbox.configure({
    daily_cost_cap_usd: 0,
    cost_pricing: { local: { input_per_million: 0, output_per_million: 0 } },
  });
  expect(await sendRequest({ model: 'local' })).toMatchObject({ kind: 'success', cost_usd: 0 });
});

test('uses the proxy from .env, unless NO_PROXY lists the host', async () => {
  const { sandbox, server, sendRequest } = await createFixture(VALID_REPLY);
  const tunnels = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push(request.url);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(Number(new URL(server.url).port), '127.0.0.1')).pipe(socket);
    onTestFinished(() => void socket.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  writeFile(sandbox.home.env, `HTTP_PROXY=http://127.0.0.1:${proxy.address().port}`);
  expect((await sendRequest()).kind).toBe('success');
  sandbox.env.no_proxy = '127.0.0.1';
  expect((await sendRequest({ input: 'two' })).kind).toBe('success');
  expect(tunnels).toEqual([new URL(server.url).host]);
});

test('offline, responses come from files and nothing is sent, billed or cached', async () => {
  const { sandbox, server } = await createFixture(VALID_REPLY);
  const offline = join(sandbox.root, 'canned');
  const fullResponse = {
    content: [{ type: 'text', text: '{"word":"shop"}' }],
    stop_reason: 'end_turn',
    usage: VALID_REPLY.usage,
  };
  writeFile(join(offline, 'probe-shop.json'), JSON.stringify(fullResponse));
  writeFile(join(offline, 'probe.json'), '{"word":"any"}');
  const { model } = openModel(sandbox.stepContext({ offline }));
  expect((await model.sendRequest({ ...REQUEST, subject: 'shop' })).value.word).toBe('shop');
  expect((await model.sendRequest({ ...REQUEST, subject: 'blog' })).value.word).toBe('any');
  expect((await model.sendRequest({ ...REQUEST, name: 'other' })).problem.code).toBe('no_canned_response');
  expect(server.requests).toEqual([]);
  expect(Object.keys(readDirectoryFiles(sandbox.home.root))).toEqual(['config.json']);
});

test('the claude backend is never selected implicitly, and reports a missing executable', () => {
  const sandbox = createSandbox();
  sandbox.configure({ claude_path: process.execPath });
  expect(openModel(sandbox.context()).problem.code).toBe('no_api_key');
  sandbox.configure({ model_backend: 'claude', claude_path: join(sandbox.root, 'missing') });
  expect(openModel(sandbox.context()).problem.code).toBe('claude_not_found');
});

test.each([
  { disconnectAfter: '' },
  { disconnectAfter: 'HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: 99\r\n\r\n{"id"' },
  { raw: '<html>' },
  { raw: '{}' },
  { status: 504 },
])('%j may have been billed, so its reservation remains counted', async (reply) => {
  const { sandbox, sendRequest } = await createFixture(reply);
  const { cost_usd } = await sendRequest();
  expect(cost_usd).toBeGreaterThan(0.16);
  expect(getSpendSummary(sandbox.context()).today).toBeCloseTo(cost_usd);
});

test.each([400, 429, 529])('a request rejected with status %i costs nothing', async (status) => {
  const { sandbox, sendRequest } = await createFixture({ status });
  await sendRequest();
  expect(getSpendSummary(sandbox.context()).today).toBe(0);
});

test.each([
  ['kill -9 $$', true],
  ['echo \'{"subtype":\'', true],
  ['echo "error: unknown option" >&2; exit 1', false],
])('a claude client that runs `%s` counts as spend: %s', async (script, isCounted) => {
  const { sandbox, sendRequest } = await createFixture(VALID_REPLY);
  const executablePath = join(sandbox.root, 'claude');
  writeFileSync(executablePath, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  sandbox.configure({ model_backend: 'claude', claude_path: executablePath });
  expect((await sendRequest()).problem.code).toBe('claude_failed');
  expect(getSpendSummary(sandbox.context()).today > 0).toBe(isCounted);
});
