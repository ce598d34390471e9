import { describe } from 'vitest';
import { defineFaultTests } from '../support/backend-faults.ts';
import { getClaudeEnv, installClient } from '../support/clients.ts';
import { connectCodexBackend } from '../support/codex-backend.ts';

describe('claude', () => {
  defineFaultTests({
    model: 'claude-sonnet-5-6',
    async connect(sandbox, url) {
      Object.assign(sandbox.env, getClaudeEnv(url));
      return { model_backend: 'claude', claude_path: await installClient('claude') };
    },
    createReply: (input) => ({ content: [{ type: 'tool_use', id: 'toolu_answer', name: 'StructuredOutput', input }] }),
    exhaustedCaps: [{ claude_max_calls: 0 }, { claude_max_tokens: 0 }],
  });
});

describe('codex', () => {
  defineFaultTests({
    model: 'codex-default',
    connect: connectCodexBackend,
    exhaustedCaps: [{ codex_max_calls: 0 }, { codex_max_tokens: 0 }],
  });
});
