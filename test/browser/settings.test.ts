import { expect, test } from 'vitest';
import { setUpBrowser } from '../support/browser.ts';
import { createSandbox } from '../support/sandbox.ts';

const openPage = setUpBrowser();

test('a stale save is rejected, and the edits can be saved on top of the new settings', async () => {
  const sandbox = createSandbox();
  const { page, clickButton, waitForText } = await openPage(sandbox, '/settings');
  await page.getByLabel('Daily cap').fill('2.5');
  await page.getByLabel('Integration').selectOption('active');
  // The page refetches the settings, but must still send the revision on which the user began to edit.
  await Promise.all([
    page.waitForResponse('**/api/settings'),
    sandbox.json('config', 'set', 'map_model', 'claude-haiku-5-5'),
  ]);

  const [saveResponse] = await Promise.all([
    page.waitForResponse((response) => response.request().method() === 'PATCH'),
    clickButton('Save'),
  ]);
  expect(saveResponse.status()).toBe(409);
  expect(sandbox.context().config.daily_cost_cap_usd).toBe(10);

  await clickButton('Load the new settings');
  expect(await page.getByLabel('Map model').inputValue()).toBe('claude-haiku-5-5');
  await clickButton('Save');
  await waitForText('Settings saved.');
  expect(sandbox.context().config).toMatchObject({
    daily_cost_cap_usd: 2.5,
    map_model: 'claude-haiku-5-5',
    optimistic_integration: { enabled: 'active' },
  });
});

test('Settings follows the backend: its fields, its destination and its models', async () => {
  const sandbox = createSandbox({ model_backend: 'codex', map_model: 'gpt-test', reduce_model: 'gpt-test' });
  const { page, clickButton, waitForText } = await openPage(sandbox, '/settings');
  const backendSelect = page.getByLabel('Backend', { exact: true });
  await waitForText('Codex calls a day');
  expect(await page.getByLabel(/Claude Code calls|Message Batches/).count()).toBe(0);

  await backendSelect.selectOption('openai');
  await clickButton('Save');
  await waitForText(/dream setup --backend openai/);
  expect(sandbox.context().config.model_backend).toBe('codex');

  await backendSelect.selectOption('api');
  await waitForText('Use Message Batches');
  await clickButton('Save');
  await waitForText(/As saved: nothing is sent.*API key/);
  expect(sandbox.context().config.map_model).toMatch(/^claude-/);
});
