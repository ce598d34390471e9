import { expect, test } from 'vitest';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { createHookSandbox } from '../support/hooks.ts';

function createAutomaticSandbox(learnings) {
  const sandbox = createHookSandbox([{ content: 'Template.', project: 'blog' }]);
  const template = { ...sandbox.seededLearnings[0], project: 'shop' };
  runTransaction(sandbox.context(), ({ record }) => {
    for (const [index, fields] of learnings.entries()) {
      const after = { ...template, id: `learning${index}`, confidence: 10, ...fields };
      record({ actor: 'auto', op: 'add', changes: [{ id: after.id, before: null, after }] });
    }
  });
  return sandbox;
}

test('an automatic learning is announced once, with its first delivery, however late', async () => {
  const sandbox = createAutomaticSandbox([{ content: 'Deploy with:\nmake ship' }]);
  sandbox.setClock(20);
  expect(await sandbox.startSession()).toMatchObject({
    context: expect.stringContaining('make ship'),
    message: 'Dreaming learned: "Deploy with: make ship" To undo: `dream veto learning0`',
  });
  expect((await sandbox.startSession({ session_id: 's2' })).message).toBe('');
});

test('a delivery to a headless session is announced in the next interactive one', async () => {
  const trigger = { kind: 'phrase_set', value: ['ship it'] };
  const sandbox = createAutomaticSandbox([{ content: 'Tag the release.', trigger }]);
  sandbox.env.CLAUDE_CODE_SESSION_ATTENDED = '0';
  expect(await sandbox.submitPrompt('ship it')).toMatchObject({ context: expect.stringContaining('Tag'), message: '' });
  sandbox.env.CLAUDE_CODE_SESSION_ATTENDED = '1';
  expect((await sandbox.startSession({ session_id: 's2' })).message).toContain('Tag the release.');
});

test('at a full budget, exactly the delivered learnings are announced, within the output limit', async () => {
  const sandbox = createAutomaticSandbox(
    Array.from({ length: 40 }, (_, index) => ({ content: `${index} ${'word '.repeat(40)}` })),
  );
  const { stdout, context, message } = await sandbox.startSession();
  expect(context.match(/learning\d+/g).length).toBeGreaterThan(20);
  expect(message.match(/learning\d+/g)).toEqual(context.match(/learning\d+/g));
  expect(Buffer.byteLength(stdout)).toBeLessThan(10_000);
});
