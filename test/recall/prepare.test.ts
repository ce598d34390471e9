import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getIndexDirectory } from '../../lib/recall/files.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { readDirectoryFiles } from '../support/sandbox.ts';

/** Starts a session, and returns its context and whether its hook had to write the index. */
async function startSession(sandbox) {
  const before = JSON.stringify(readDirectoryFiles(getIndexDirectory(sandbox.home)));
  const { context } = await sandbox.startSession({ session_id: 'next' });
  return { context, hasRebuilt: JSON.stringify(readDirectoryFiles(getIndexDirectory(sandbox.home))) !== before };
}

test.each([
  [2, false],
  [9, true],
])('after a run %i days after the last session, a hook rebuilds the index: %s', async (days, hasRebuilt) => {
  const sandbox = createHookSandbox([{ content: 'Use pnpm.', source: 'user-stated' }]);
  await sandbox.startSession({ session_id: 'earlier' });
  sandbox.setClock(days);
  expect((await sandbox.dream('step', 'retention')).exitCode).toBe(0);

  expect(await startSession(sandbox)).toEqual({ context: expect.stringContaining('Use pnpm.'), hasRebuilt });
});

test.each([
  ['a project learning', ['add', 'Squash before merging.', '--project', 'shop'], 'Squash before merging.'],
  ['a global learning', ['add', 'Squash before merging.', '--project', '_global'], 'Squash before merging.'],
  ['a setting', ['config', 'set', 'max_results', '5'], 'Use pnpm.'],
])('a command that changes %s renews the index', async (_, args, expectedText) => {
  const sandbox = createHookSandbox([{ content: 'Use pnpm.', source: 'user-stated' }]);
  await sandbox.requestCall('ls');
  expect((await sandbox.dream(...args)).exitCode).toBe(0);

  expect(await startSession(sandbox)).toEqual({ context: expect.stringContaining(expectedText), hasRebuilt: false });
});

test('a command that changes nothing writes no index', async () => {
  const sandbox = createHookSandbox([{ content: 'Use pnpm.', source: 'user-stated' }]);
  rmSync(sandbox.home.cache, { recursive: true, force: true });
  await sandbox.dream('list');

  expect((await startSession(sandbox)).hasRebuilt).toBe(true);
});

test('a learning that ranks below the start candidates is found by its trigger and by its keywords', async () => {
  const fillers = Array.from({ length: 450 }, (_, index) => ({ content: `Filler${index} note.`, confidence: 9 }));
  const sandbox = createHookSandbox([
    ...fillers,
    { content: 'Deploy with the wrapper.', confidence: 4, trigger: { kind: 'command_prefix', value: 'helm upgrade' } },
    { content: 'Invoices need ledger reconciliation.', confidence: 4 },
  ]);
  await sandbox.startSession();

  expect((await sandbox.reportFailure('helm upgrade shop', 'Exit code 1')).context).toContain('with the wrapper');
  expect((await sandbox.submitPrompt('Reconcile invoices in the ledger')).context).toContain('Invoices need');
});
