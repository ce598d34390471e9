import { describe } from 'vitest';
import { defineFaultTests } from '../support/backend-faults.ts';

describe('api', () => {
  defineFaultTests({
    model: 'claude-sonnet-5-6',
    connect({ env }, url) {
      Object.assign(env, { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'dummy-key' });
      return { model_backend: 'api' };
    },
  });
});

describe('openai', () => {
  defineFaultTests({
    model: 'local-model',
    connect(sandbox, url) {
      sandbox.env.OPENAI_BASE_URL = `${url}/v1`;
      return { model_backend: 'openai' };
    },
  });
});
