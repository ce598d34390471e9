import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getAgent } from '../../lib/agents/registry.ts';
import { listSetupItems } from '../../lib/health/setup-state.ts';
import { installHooks } from '../../lib/install/hooks.ts';
import { createSandbox } from '../support/sandbox.ts';

const findHooksItem = (context) => listSetupItems(context).find(({ name }) => name === 'hooks');

test('the hooks item names the agents that have hooks, and the detected ones that have none', () => {
  const context = createSandbox().context();
  installHooks(context, 'claude');
  mkdirSync(getAgent('opencode').getConfigDirectory(context), { recursive: true });
  expect(findHooksItem(context)).toMatchObject({
    is_done: true,
    description: 'Learnings reach Claude Code. No hooks are installed for OpenCode.',
  });
});

test('the hooks item says how to trust the hooks of Codex, which setup cannot do', () => {
  const context = createSandbox().context();
  installHooks(context, 'codex');
  expect(findHooksItem(context)).toMatchObject({ is_done: false, description: expect.stringContaining('trust them') });
});
