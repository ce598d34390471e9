import { expect, test } from 'vitest';
import { revertBatch } from '../../lib/operations/undo-commands.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { createHookSandbox } from '../support/hooks.ts';

test('the user is told once that a check is enforced, and the command in that notice undoes it', async () => {
  const check = { kind: 'forbid', call: { kind: 'command_prefix', value: 'gh pr merge' } };
  const sandbox = createHookSandbox([{ content: 'Leave merging to me.', check }], {
    enforcement: 'always',
    optimistic_integration: { enabled: 'active' },
  });
  await runStep('integrate', sandbox.stepContext());
  const { message } = await sandbox.submitPrompt('Fix the basket.');
  expect(message).toMatch(/^Dreaming now enforces: .*Leave merging to me/);
  expect((await sandbox.startSession({ session_id: 's2' })).message).toBe('');
  expect((await sandbox.requestCall('gh pr merge 1')).refusal).toContain('Leave merging to me.');

  revertBatch(sandbox.context(), /dream revert (\w+)/.exec(message)[1]);
  expect((await sandbox.requestCall('gh pr merge 2')).refusal).toBe('');
});
