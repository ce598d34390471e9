import { join } from 'node:path';
import { expect, test } from 'vitest';
import { appendJsonl } from '../../lib/base/jsonl.ts';
import { addActivity, addSessions } from '../../lib/evidence/activity.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { describeEffect } from '../../lib/reports/effect.ts';
import { setUpBrowser } from '../support/browser.ts';
import { seedLearnings } from '../support/builders.ts';
import { createSandbox, getTimeAfterDays } from '../support/sandbox.ts';

const openPage = setUpBrowser();
const NPM_MATCHER = { kind: 'command_prefix', value: 'npm install' };

/** 40 sessions before the learning, all with the mistake, and 40 that receive it and run `laterCommand`. */
async function createMeasuredSandbox(laterCommand) {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), [
    { content: 'Use pnpm.', source: 'user-stated', trigger: NPM_MATCHER, mistake: NPM_MATCHER },
  ]);
  sandbox.setClock(5);
  const { home, now } = sandbox.context();
  for (let index = -40; index < 40; index++) {
    const fields = { at: getTimeAfterDays((index + 0.5) / 10), session: `s${index}`, project: 'shop' };
    const { at, session, project } = fields;
    const input = index < 0 ? 'npm install' : laterCommand;
    addSessions(home, [{ id: session, agent: 'claude', project, started_at: at, last_at: at }], now());
    addActivity(
      home,
      [{ kind: 'call', record: session, ...fields, tool: 'Bash', input, outcome: 'ok', error: null }],
      now(),
    );
    if (index >= 0)
      appendJsonl(join(home.injectionLog, `${at.slice(0, 10)}.jsonl`), [
        { ...fields, event: 'SessionStart', learnings: [id] },
      ]);
  }
  await runStep('recurrence', sandbox.stepContext());
  return { sandbox, id };
}

test('Overview shows the effect that `dream status` reports, and a retired learning has no verdict', async () => {
  const { sandbox } = await createMeasuredSandbox('pnpm install');
  const { page, clickButton, waitForText } = await openPage(sandbox);
  const [effect] = (await sandbox.json('status')).effect;
  expect(await page.locator('.headlines p > *').first().textContent()).toBe(describeEffect(effect).headline);
  await page.getByRole('link', { name: /Use pnpm.*working/i }).click();
  await clickButton('Retire');
  await waitForText('Retired by hand');
  expect(await page.locator('.badge').allTextContents()).toEqual(['retired']);

  await page.getByRole('link', { name: 'Learnings', exact: true }).click();
  await page.getByLabel('Filter by state').selectOption('all');
  expect(await page.locator('.row .badges').textContent()).toBe('retired');
  await sandbox.json('add', 'Be brief.', '--project', '_global');
  await page.getByRole('link', { name: 'Overview' }).click();
  expect(await page.locator('.measured .badge').textContent()).toBe('retired');
});

test('a learning shows one baseline, and no advice that the user has followed', async () => {
  const { sandbox, id } = await createMeasuredSandbox('npm install');
  const { page, clickButton, waitForText } = await openPage(sandbox, `/learnings/${id}`);
  const card = page.getByRole('region', { name: 'Did the mistake stop?' });
  await waitForText(/Reword it, or turn the guard on/);
  expect(await card.locator('figcaption').innerText()).not.toMatch(/\d+ of \d+/);

  await clickButton('Turn the guard on');
  await waitForText('Turn the guard off');
  expect(await card.innerText()).not.toContain('turn the guard on');
});
