import { expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { setUpBrowser } from '../support/browser.ts';
import { createContent, createTestProposal, seedLearnings } from '../support/builders.ts';
import { createSandbox } from '../support/sandbox.ts';

const openPage = setUpBrowser();
const listContents = async (sandbox) => (await sandbox.json('list')).map(({ content }) => content);

test('a proposal shows before and after, and Accept applies it', async () => {
  const sandbox = createSandbox();
  const [original] = seedLearnings(sandbox.context(), ['Deploy from the master branch.']);
  const replacement = createContent('Deploy from the main branch.');
  saveProposals(sandbox.home, [
    createTestProposal({ kind: 'supersede', targets: [toProposalTarget(original)], lesson: replacement }),
  ]);
  const { page, clickButton, waitForText } = await openPage(sandbox, '/proposals');

  expect(await page.locator('del').innerText()).toBe('master');
  expect(await page.locator('ins').innerText()).toBe('main');
  await clickButton('Accept');
  await waitForText('No proposals wait');
  expect(await listContents(sandbox)).toEqual(['Deploy from the main branch.']);
});

test('key bindings navigate the queue, and act only on the focused proposal', async () => {
  const sandbox = createSandbox();
  saveProposals(
    sandbox.home,
    ['Third.', 'Second.', 'First.'].map((text) => createTestProposal({ lesson: createContent(text) })),
  );
  const { page, waitForText } = await openPage(sandbox, '/proposals');
  const waitForFocus = (text) => page.locator('article:focus', { hasText: text }).waitFor();
  await waitForText('First.');

  for (const key of 'ajjjk') await page.keyboard.press(key);
  await waitForFocus('Second.');
  await page.keyboard.press('a');
  await waitForFocus('Third.');
  await page.keyboard.press('r');
  await page.getByRole('dialog').waitFor();
  await page.keyboard.press('Enter');
  await waitForFocus('First.');

  expect(await listContents(sandbox)).toEqual(['Second.']);
  expect((await sandbox.json('proposals', '--all')).map(({ status }) => status)).toEqual([
    'rejected',
    'applied',
    'pending',
  ]);
});

test('deciding the last card of the last page shows the previous page', async () => {
  const sandbox = createSandbox();
  saveProposals(
    sandbox.home,
    Array.from({ length: 21 }, (_, index) => createTestProposal({ lesson: createContent(`Rule ${index}.`) })),
  );
  const { page, clickButton, waitForText } = await openPage(sandbox, '/proposals?offset=20');
  await clickButton('Accept');
  await waitForText('Rule 20.');
  expect(await page.locator('article').count()).toBe(20);
});

test('cards of a diff that are accepted singly are reverted together, and Consolidate now shows the new diff', async () => {
  const sandbox = createSandbox();
  const duplicates = [
    'Run the database migrations before you start the dev server and read logs',
    'Squash every feature branch into one signed commit when you merge pull requests',
  ].flatMap((text) => [`${text}.`, `${text} first.`]);
  seedLearnings(sandbox.context(), duplicates);
  const { page, clickButton, clickDialogButton, waitForText } = await openPage(sandbox, '/proposals/consolidation');
  await clickButton('Consolidate now');
  await waitForText('completed');
  for (const index of [0, 1]) {
    await page.locator('button[aria-busy=true]').first().waitFor({ state: 'detached' });
    await page.locator('article').nth(index).getByRole('button', { name: 'Accept' }).press('Enter');
    await waitForText(`Revert ${index + 1} applied`);
  }
  expect(await listContents(sandbox)).toHaveLength(2);
  await clickButton('Consolidate now');
  await waitForText('Nothing to tidy');

  await page.getByRole('link', { name: 'Runs' }).click();
  await page.locator('summary', { hasText: '2 proposals' }).click();
  await clickButton('Revert');
  await clickDialogButton('Revert');
  await waitForText('undone');
  expect(await listContents(sandbox)).toEqual(duplicates);

  await page.getByRole('link', { name: 'Proposals' }).click();
  await page.getByRole('link', { name: 'Decided' }).click();
  await page.locator('article').first().waitFor();
  expect(await page.locator('article header .badge:last-child').allTextContents()).toEqual(['undone', 'undone']);
});
