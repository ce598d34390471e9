import { expect, test } from 'vitest';
import { readRuns } from '../../lib/runs/storage.ts';
import { setUpBrowser } from '../support/browser.ts';
import { seedLearnings } from '../support/builders.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const openPage = setUpBrowser();

test('Run now shows progress, Stop aborts the run, and the next one completes', async () => {
  const sandbox = createSandbox();
  const model = (await startModelServer({ hang: true })).connect(sandbox);
  createClaudeSession().user('Always use pnpm in this repository, never npm.').say('OK').save(sandbox);
  const { page, clickButton, waitForText } = await openPage(sandbox);
  const readRunStates = () =>
    readRuns(sandbox.home).runs.map(({ state, hidden }) => (hidden ? `${state}, hidden` : state));

  await clickButton('Run now');
  await page.locator('[aria-current=step]', { hasText: 'analyze' }).waitFor();
  expect(await page.getByRole('button', { name: 'Run now' }).isDisabled()).toBe(true);
  await clickButton('Stop');
  await waitForText(/ended during analyze/);
  expect(readRunStates()).toEqual(['aborted']);

  await waitForText(/\(estimated\)/);

  await page.locator('summary').click();
  await clickButton('Hide from history');
  await waitForText('Show 1 hidden run');

  model.script = createFakeModel();
  await clickButton('Run now');
  await waitForText('completed');
  expect(readRunStates()).toEqual(['aborted, hidden', 'completed']);
  await page.getByRole('link', { name: 'Proposals 1 waiting' }).waitFor();
});

test('the page notices the end of a run even if the revision is unchanged', async () => {
  const { page } = await openPage(createSandbox(), '/runs');
  const pulse = { revision: 'constant', running: true };
  await page.route('**/api/pulse', (route) => route.fulfill({ json: pulse }));
  const spinner = page.getByRole('img', { name: 'in progress' });
  await spinner.waitFor();
  pulse.running = false;
  await spinner.waitFor({ state: 'detached' });
  expect(await page.getByRole('button', { name: 'Run now' }).isEnabled()).toBe(true);
});

test('a consolidation that the cap stopped has one result in its run, its step and its record', async () => {
  const sandbox = createSandbox({ daily_cost_cap_usd: 0.0001 });
  (await startModelServer()).connect(sandbox);
  seedLearnings(sandbox.context(), ['Use pnpm.', 'Squash commits.']);
  await sandbox.dream('consolidate');
  const { page, waitForText } = await openPage(sandbox, '/runs');
  await page.locator('summary').click();
  await waitForText('Steps');

  expect(await page.locator('.badge').allTextContents()).toEqual(Array(3).fill('stopped at the cap'));
  expect(await page.locator('.problem').innerText()).not.toContain('dream config');
});
