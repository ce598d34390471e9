import { expect, test } from 'vitest';
import { applyConsolidation } from '../../lib/consolidate/apply.ts';
import { revertBatch } from '../../lib/operations/undo-commands.ts';
import { createConsolidationSandbox } from './support.ts';

function createDeliverySandbox(learning = 'Use yarn for installs.') {
  const sandbox = createConsolidationSandbox([learning]);
  const [{ id }] = sandbox.seededLearnings;
  sandbox.setClock(1);
  sandbox.recordDeliveries([id], 'a', 'b', 'b');
  for (const session of 'abcdef') sandbox.recordCall(session, 'yarn install');
  return { sandbox, id };
}

test('three sessions that follow a learning verify it once, and leave its content unchanged', async () => {
  const { sandbox, id } = createDeliverySandbox();
  expect(await sandbox.detectProposals()).toEqual([]);
  sandbox.recordDeliveries([id], 'c');
  const firstRun = await sandbox.runConsolidation();
  sandbox.setClock(2);
  await sandbox.runConsolidation();
  applyConsolidation(sandbox.context(), 'latest');
  expect(sandbox.getStore().getHead(id)).toEqual({
    ...sandbox.seededLearnings[0],
    uses: 1,
    last_verified: sandbox.env.DREAM_NOW,
  });
  expect(applyConsolidation(sandbox.context(), firstRun.diff.dream_id).applied_count).toBe(0);

  sandbox.setClock(3);
  sandbox.recordDeliveries([id], 'c', 'd', 'e');
  expect(await sandbox.detectProposals()).toEqual([]);
  sandbox.recordDeliveries([id], 'f');
  expect(await sandbox.detectProposals()).toEqual([]);
  for (const session of 'def') sandbox.recordCall(session, 'yarn install');
  sandbox.setClock(32.5);
  expect(await sandbox.detectProposals()).toMatchObject([{ kind: 'verify' }]);
});

test.each([
  ['a correction', ({ sandbox }) => sandbox.recordPrompt("don't use yarn")],
  ['its mistake', ({ sandbox }) => sandbox.recordCall('c', 'npm install')],
  ['a contradiction', ({ sandbox, id }) => sandbox.editLearning(id, { contradictions: 1 })],
  ['a content edit', ({ sandbox, id }) => sandbox.editLearning(id, { content: 'Use yarn berry.' })],
])('%s prevents a verify', async (_, invalidate) => {
  const { sandbox, id } = createDeliverySandbox({
    content: 'Use yarn for installs.',
    mistake: { kind: 'command_prefix', value: 'npm install' },
  });
  sandbox.recordDeliveries([id], 'c');
  sandbox.setClock(2);
  expect(await sandbox.detectProposals('verify')).toHaveLength(1);
  invalidate({ sandbox, id });
  expect(await sandbox.detectProposals('verify')).toEqual([]);
});

test('a session that ran the recommended command but violated the check prevents a verify', async () => {
  const [call, required] = ['git push', 'yarn install'].map((value) => ({ kind: 'command_prefix', value }));
  const check = { kind: 'require_before', call, required };
  const { sandbox, id } = createDeliverySandbox({ content: 'Run `yarn install` before pushing.', check });
  sandbox.recordDeliveries([id], 'c', 'g');
  sandbox.setClock(2);
  sandbox.recordCall('c', 'git push');
  expect(await sandbox.detectProposals('verify')).toHaveLength(1);
  for (const command of ['git push', 'yarn install']) sandbox.recordCall('g', command);
  expect(await sandbox.detectProposals('verify')).toEqual([]);
});

test('a verify that was undone is not proposed again for the same deliveries', async () => {
  const { sandbox, id } = createDeliverySandbox();
  sandbox.recordDeliveries([id], 'c');
  await sandbox.runConsolidation();
  revertBatch(sandbox.context(), applyConsolidation(sandbox.context(), 'latest').batch);
  sandbox.setClock(2);
  expect(await sandbox.detectProposals()).toEqual([]);
});

const PITFALL = '`npm run lint` has failed with "missing script: lint". What worked: `npm run lint:js`';

test.each([
  ['Use pnpm, not npm.', ['pnpm install'], 1],
  ['Use pnpm, not npm.', ['ls'], 0],
  ['Use pnpm, not npm.', ['pnpm install', 'npm install left-pad'], 0],
  ['Never run `git push --force`.', ['git push'], 0],
  ['Run `make lint` before you commit.', ['make lint'], 1],
  ['Run `make lint` before you commit.', ['make build'], 0],
  ['Always make small commits and sort imports.', ['make', 'sort names.txt'], 0],
  [PITFALL, ['npm run lint:js'], 1],
  [PITFALL, ['npm run lint'], 0],
])('%j, delivered to sessions that run %j, gets %i verifications', async (content, commands, expectedCount) => {
  const sandbox = createConsolidationSandbox([content]);
  sandbox.setClock(1);
  sandbox.recordDeliveries([sandbox.seededLearnings[0].id], 'a', 'b', 'c');
  for (const session of 'abc') for (const command of commands) sandbox.recordCall(session, command);
  expect(await sandbox.detectProposals('verify')).toHaveLength(expectedCount);
});
