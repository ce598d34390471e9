import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readQueue } from '../../lib/evidence/queue.ts';
import { chooseOpenai } from '../../lib/install/backend-choices.ts';
import { findDestinationPrice, requireEvalCredentials, resolveDestination } from '../../lib/model/destination.ts';
import { openModel } from '../../lib/model/model.ts';
import { estimateTokens } from '../../lib/model/prices.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { PROBE_REQUEST } from '../support/backend-faults.ts';
import { seedLearnings } from '../support/builders.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const REQUEST = { ...PROBE_REQUEST, model: 'local-model' };
const SHELL_PAIR = { OPENAI_API_KEY: 'shell-key', OPENAI_BASE_URL: 'https://shell.invalid/v1' };
const SETUP_ARGUMENTS = ['setup', '--yes', '--no-schedule'];

async function createFixture(script, config = {}) {
  const models = { map_model: 'local-model', reduce_model: 'local-model' };
  const sandbox = createSandbox({ model_backend: 'openai', model_retries: 0, ...models, ...config });
  const server = await startModelServer(script);
  writeFile(sandbox.home.env, `OPENAI_BASE_URL=${server.url}/v1\n`);
  return { sandbox, server };
}

test("a stored local server needs no price, and gets neither the shell's key nor its proxy", async () => {
  const { sandbox, server } = await createFixture({ answer: { word: 'yes' } }, { daily_cost_cap_usd: 0 });
  Object.assign(sandbox.env, SHELL_PAIR, { HTTP_PROXY: (await startModelServer()).url });
  const result = await openModel(sandbox.context()).model.sendRequest(REQUEST);
  expect(result).toEqual({ kind: 'success', value: { word: 'yes' }, cost_usd: 0 });
  expect(server.requests[0].headers.authorization).toBeUndefined();
});

test.each([
  [SHELL_PAIR, '', { key: 'shell-key', baseUrl: SHELL_PAIR.OPENAI_BASE_URL }],
  [SHELL_PAIR, 'OPENAI_API_KEY=file-key', { problem: { code: 'api_key_unpaired' } }],
  [SHELL_PAIR, 'OPENAI_API_KEY=file-key\nOPENAI_BASE_URL=http://file.invalid', { key: 'file-key' }],
  [{}, '', { problem: { code: 'openai_key_missing' } }],
  [{ OPENAI_BASE_URL: 'localhost:1' }, '', { problem: { code: 'api_bad_base_url' } }],
])('the environment %j and the .env %j resolve to %j', (env, envFile, expected) => {
  const sandbox = createSandbox({ model_backend: 'openai' });
  Object.assign(sandbox.env, env);
  writeFile(sandbox.home.env, envFile);
  expect(resolveDestination(sandbox.context())).toMatchObject(expected);
});

test('a remote server with a key needs a price, and the eval uses no Anthropic key', () => {
  const sandbox = createSandbox({ model_backend: 'openai' });
  Object.assign(sandbox.env, SHELL_PAIR, { ANTHROPIC_API_KEY: 'dummy-key' });
  expect(findDestinationPrice(sandbox.context(), 'remote-model')).toBeNull();
  expect(() => requireEvalCredentials(sandbox.context())).toThrow(/needs an API key/);
});

test('setup refuses a billed model with no known price, which would fail every night', () => {
  const sandbox = createSandbox();
  Object.assign(sandbox.env, SHELL_PAIR);
  expect(() => chooseOpenai(sandbox.context(), { model: 'remote-model' })).toThrow('price of model remote-model');
  sandbox.configure({ cost_pricing: { 'remote-model': { input_per_million: 1, output_per_million: 2 } } });
  expect(chooseOpenai(sandbox.context(), { model: 'remote-model' }).settings.reduce_model).toBe('remote-model');
});

test('map, reduce and consolidation requests fit in model_context_tokens', async () => {
  const respond = createFakeModel([{ match: /pnpm/, content: 'Use pnpm, not npm.' }]);
  const { sandbox, server } = await createFixture(
    (request) => (request.name === 'other' ? { answer: { changes: [], summary: '' } } : respond(request)),
    { model_context_tokens: 8192, prefilter_threshold: 2 },
  );
  const filler = 'The release checklist has many steps. '.repeat(20);
  seedLearnings(
    sandbox.context(),
    Array.from({ length: 30 }, (_, index) => ({
      content: `Use pnpm, never npm, in ${index}. ${filler}`,
      project: 'global',
    })),
  );
  for (let index = 0; index < 20; index++)
    createClaudeSession().user(`Always use pnpm in this repository, never npm. ${index} ${filler}`).save(sandbox);
  await runStep('mine', sandbox.stepContext());
  expect(await runStep('analyze', sandbox.stepContext())).toMatchObject({ status: 'ok', problems: [] });
  expect(readQueue(sandbox.home)).toEqual([]);
  await sandbox.dream('consolidate');
  expect(new Set(server.requests.map(({ name }) => name))).toEqual(new Set(['map', 'reduce', 'other']));
  for (const { body } of server.requests)
    expect(estimateTokens(body.messages.map(({ content }) => content).join('')) + body.max_tokens).toBeLessThan(8192);
});

test('a request that exceeds model_context_tokens is not sent', async () => {
  const { sandbox, server } = await createFixture({}, { model_context_tokens: 8192 });
  const result = await openModel(sandbox.context()).model.sendRequest({ ...REQUEST, input: 'word '.repeat(5000) });
  expect(result.problem.code).toBe('model_context_exceeded');
  expect(server.requests).toEqual([]);
});

test('setup offers what it finds, selects it only by flag, and stores no key of another URL', async () => {
  const sandbox = createSandbox();
  writeFileSync(join(sandbox.root, 'ollama'), '', { mode: 0o755 });
  Object.assign(sandbox.env, SHELL_PAIR, { PATH: `${sandbox.root}:${sandbox.env.PATH}` });
  expect((await sandbox.dream(...SETUP_ARGUMENTS)).stdout).toContain('--base-url http://localhost:11434/v1');
  expect(sandbox.context().config.model_backend).toBe('api');

  await sandbox.dream(
    ...SETUP_ARGUMENTS,
    '--backend',
    'openai',
    '--base-url',
    'http://127.0.0.1:1',
    '--model',
    'small',
  );
  expect(sandbox.context().config).toMatchObject({ reduce_model: 'small', model_context_tokens: 16_384 });
  expect(resolveDestination(sandbox.context())).toMatchObject({ baseUrl: 'http://127.0.0.1:1', key: null });
  expect(readFileSync(sandbox.home.env, 'utf8')).not.toContain('shell-key');

  await sandbox.dream(...SETUP_ARGUMENTS, '--no-key');
  expect(sandbox.context().config).toMatchObject({ model_backend: 'none', map_model: 'claude-sonnet-5-6' });
});
