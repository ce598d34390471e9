import { expect, test } from 'vitest';
import { openStore } from '../../lib/learnings/store.ts';
import { editLearning } from '../../lib/operations/manual-edits.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { setUpBrowser } from '../support/browser.ts';
import { createContent, createTestProposal, seedLearnings } from '../support/builders.ts';
import { createSandbox } from '../support/sandbox.ts';

const openPage = setUpBrowser();

test('a double click accepts one proposal', async () => {
  const sandbox = createSandbox();
  saveProposals(
    sandbox.home,
    ['Third.', 'Second.', 'First.'].map((text) => createTestProposal({ lesson: createContent(text) })),
  );
  const { page, clickButton, clickDialogButton, doubleClickButton, waitForText } = await openPage(
    sandbox,
    '/proposals',
  );
  await doubleClickButton('Accept', () => page.locator('article:focus', { hasText: 'Second.' }).waitFor());
  await clickButton('Reject', page.locator('article', { hasText: 'Second.' }));
  await clickDialogButton('Reject');
  await waitForText('Rejected.');
  expect(openStore(sandbox.context()).listHeads()).toMatchObject([{ content: 'First.' }]);
});

test('a double click turns the guard on once', async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), [
    { content: 'Use pnpm.', trigger: { kind: 'command_prefix', value: 'npm' } },
  ]);
  const { clickButton, doubleClickButton, waitForText } = await openPage(sandbox, `/learnings/${id}`);
  await doubleClickButton('Turn the guard on', () => waitForText('Turn the guard off'));
  await clickButton('Retire');
  await waitForText(/^Retired\./);
  expect(
    openStore(sandbox.context())
      .listHistory(id)
      .map(({ op }) => op),
  ).toEqual(['import', 'edit', 'deprecate']);
});

test('an invalid setting is reported by its label', async () => {
  const { page, clickButton } = await openPage(createSandbox(), '/settings');
  await page.getByLabel('Dwell, in hours').fill('-1');
  await clickButton('Save');
  expect(await page.getByRole('alert').innerText()).toMatch(
    /^Not saved. Dwell, in hours: expected at least 0\s+Correct it/,
  );
  await page.getByLabel('Dwell, in hours').fill('1');
  await page.getByLabel('Learnings a session').fill('1.5');
  await clickButton('Save');
  await page.getByRole('alert').getByText('Learnings a session: expected an integer').waitFor();
});

test('an edit reports a concurrent change, a redaction, and a guard that has no hook', async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), ['Use pnpm.']);
  const { page, clickButton, waitForText } = await openPage(sandbox, `/learnings/${id}`);
  await clickButton('Edit');
  await page.getByRole('textbox', { name: 'Text' }).fill(`Use the token ghp_${'a1B2'.repeat(9)} here.`);
  await page.getByRole('combobox', { name: 'Project' }).selectOption('_global');
  await page.getByRole('combobox', { name: 'Trigger' }).selectOption('command_prefix');
  await page.getByLabel('Trigger pattern').fill('npm install');
  await waitForText(/no past calls or prompts/);
  editLearning(sandbox.context(), id, { content: 'Use pnpm 10.' });
  const refetch = page.waitForResponse(`**/api/learnings/${id}/timeline`);
  await clickButton('Save');
  await waitForText(/was changed to "Use pnpm 10."/);
  await refetch;
  await clickButton('Save');
  await waitForText(/looked like secrets/);
  await clickButton('Turn the guard on');
  await waitForText(/no call is refused until/);
  expect(openStore(sandbox.context()).getHead(id)).toMatchObject({ project: '_global', guard: true });
});

test('unsaved settings persist, a decimal comma is read, and an unknown model is refused', async () => {
  const sandbox = createSandbox();
  const { page, clickButton, waitForText } = await openPage(sandbox, '/settings');
  await page.getByLabel('Daily cap').clear();
  await page.getByLabel('Daily cap').pressSequentially('0,50');
  await page.getByLabel('Map model').fill('claude-hiaku');
  await page.getByRole('link', { name: 'Runs' }).click();
  await page.getByRole('link', { name: 'Settings' }).click();
  await clickButton('Save');
  await waitForText(/claude-hiaku is not known/);
  await page.getByLabel('Map model').clear();
  await clickButton('Save');
  await waitForText('Settings saved.');
  expect(sandbox.context().config.daily_cost_cap_usd).toBe(0.5);
});
