import { expect, test } from 'vitest';
import { runDoctorChecks } from '../../lib/health/doctor.ts';
import { assertPricedModels } from '../../lib/operations/model-settings.ts';
import { createSandbox } from '../support/sandbox.ts';

const BILLED_SERVER = { OPENAI_API_KEY: 'dummy-key', OPENAI_BASE_URL: 'https://server.invalid/v1' };

function createContext(model_backend, env = {}, settings = {}) {
  const sandbox = createSandbox({ model_backend, ...settings });
  Object.assign(sandbox.env, env);
  return sandbox.context();
}

test.each([
  ['api', {}, { map_model: 'other' }],
  ['claude', {}, { consolidation: { model: 'other' } }],
  ['openai', BILLED_SERVER, { reduce_model: 'other' }],
  ['codex', {}, { model_backend: 'api', map_model: 'other' }],
])('under %s with %j, %j is refused', (backend, env, edits) => {
  expect(() => assertPricedModels(createContext(backend, env), edits)).toThrow('price of model other');
});

test.each([
  ['openai', { ...BILLED_SERVER, OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' }],
  ['openai', {}],
  ['codex', {}],
  ['none', {}],
])('under %s with %j, a model needs no price', (backend, env) => {
  expect(() => assertPricedModels(createContext(backend, env), { map_model: 'other' })).not.toThrow();
});

test('config set does not save a misspelt model', async () => {
  const sandbox = createSandbox();
  expect((await sandbox.dream('config', 'set', 'map_model', 'claude-sonet-5-6')).stderr).toContain('Not saved.');
  expect(sandbox.context().config.map_model).toBe('claude-sonnet-5-6');
});

test('doctor reports a model with no price', () => {
  const { faults } = runDoctorChecks(createContext('openai', BILLED_SERVER, { map_model: 'other' })).find(
    ({ name }) => name === 'model',
  );
  expect(faults).toMatchObject([{ code: 'unknown_model_price' }]);
});
