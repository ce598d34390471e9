import { join } from 'node:path';
import { expect, test } from 'vitest';
import { appendJsonl } from '../../lib/base/jsonl.ts';
import { editConfig } from '../../lib/config/edit.ts';
import { installHooks } from '../../lib/install/hooks.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { setUpBrowser } from '../support/browser.ts';
import { seedLearnings } from '../support/builders.ts';
import { createSandbox, MONDAY } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const openPage = setUpBrowser();
const createPrefix = (value) => ({ kind: 'command_prefix', value });

test('a check is previewed over the history before it is saved, and can be removed', async () => {
  const sandbox = createSandbox();
  createClaudeSession().user('Fix it.').bash('git push origin one').save(sandbox);
  createClaudeSession().user('Fix that.').bash('make test').bash('git push origin two').save(sandbox);
  await sandbox.json('step', 'mine');
  const [{ id }] = seedLearnings(sandbox.context(), ['Test before you push.']);
  const { page, clickButton, waitForText } = await openPage(sandbox, `/learnings/${id}`);
  const readCheck = () => openStore(sandbox.context()).getHead(id).check;

  await clickButton('Edit');
  await page.getByRole('combobox', { name: /^Check/ }).selectOption('require_before');
  await page.getByLabel('Call pattern').fill('git push');
  await page.getByLabel('Required pattern').fill('git push');
  await waitForText(/are the same matcher/);
  await page.getByLabel('Required pattern').fill('make test');
  await waitForText(/applied to 2 calls and was violated in 1/);
  expect(await page.locator('.preview blockquote').allTextContents()).toEqual(['git push origin one']);
  expect(readCheck()).toBeUndefined();
  await clickButton('Save');
  await waitForText('Saved.');
  expect(readCheck()).toEqual({
    kind: 'require_before',
    call: createPrefix('git push'),
    required: createPrefix('make test'),
  });

  await clickButton('Edit');
  await page.getByRole('combobox', { name: /^Check/ }).selectOption('');
  await clickButton('Save');
  await clickButton('Edit');
  expect(readCheck()).toBeUndefined();
});

test('a check is called enforced only while its status, the setting and the hooks allow it', async () => {
  const sandbox = createSandbox();
  const check = { kind: 'forbid', call: createPrefix('git stash') };
  const [{ id }] = seedLearnings(sandbox.context(), [{ content: 'Never stash.', check }]);
  const logEntry = { at: MONDAY, session: 's1', project: 'shop', learning: id };
  appendJsonl(
    join(sandbox.home.checkLog, '2027-01-04.jsonl'),
    ['refusal', 'refusal', 'override'].map((action) => ({ ...logEntry, action })),
  );
  const { page, clickButton, waitForText } = await openPage(sandbox, `/learnings/${id}`);
  const card = page.getByRole('region', { name: 'Check' });

  await waitForText(/once the rule is broken after delivery/i);
  expect(await card.innerText()).toMatch(/2 refusals.*1 override/s);
  await clickButton('Enforce now');
  await waitForText(/No hooks are installed/);
  expect(await card.locator('.badge').textContent()).toBe('not enforced');
  installHooks(sandbox.context(), 'claude');
  await card.locator('.badge.good').waitFor();
  editConfig(sandbox.home, { enforcement: 'off' });
  await waitForText(/Enforce checks is off/);
  expect(await card.locator('.badge').textContent()).toBe('not enforced');

  await page.getByRole('link', { name: 'Overview' }).click();
  await page.getByRole('link', { name: /Never stash.*2 refusals, 1 override.*enforcement is off/i }).waitFor();
  expect(await page.getByRole('region', { name: 'Checks' }).locator('.aside').innerText()).toBe(
    '2 refusals, 1 override in 120 days',
  );
  expect((await sandbox.dream('status')).stdout).toContain('Checks       2 refusals, 1 override');
});
