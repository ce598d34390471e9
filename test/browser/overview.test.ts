import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { editLearning } from '../../lib/operations/manual-edits.ts';
import { formatUsd } from '../../lib/text/display.ts';
import { setUpBrowser } from '../support/browser.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { createInferredQuotes, createIntegrationSandbox } from '../support/integration.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const openPage = setUpBrowser();

test("at UTC+9, Overview shows the figures of `dream status`, with last night's cost", async () => {
  const sandbox = createSandbox({ optimistic_integration: { enabled: 'active' } });
  (await startModelServer()).connect(sandbox);
  createClaudeSession().user('Always use pnpm in this repository, never npm.').say('OK').save(sandbox);
  Object.assign(sandbox.env, { TZ: 'Asia/Tokyo', DREAM_NOW: '2027-01-04T18:30:00Z' });
  await sandbox.night();
  sandbox.env.DREAM_NOW = '2027-01-05T01:00:00Z';
  const status = await sandbox.json('status');
  const { page, server } = await openPage(sandbox, '/', { timezoneId: 'Asia/Tokyo' });
  const getCard = (name) => page.getByRole('region', { name });
  const { model: _model, ...figures } = status;

  expect(status.last_night.cost.usd).toBeGreaterThan(0);
  expect(status.learnings.learned_today).toBe(1);
  expect(await server.getJson('/status')).toMatchObject(figures);
  expect(await getCard('Last night').innerText()).toMatch(/5\sJan\s2027,\s03:30/);
  expect(await getCard('Last night').innerText()).toContain(`cost ${formatUsd(status.last_night.cost.usd)}`);
  expect(await getCard('Last night').locator('strong').allTextContents()).toEqual(
    Object.values(status.last_night.funnel).map(String),
  );
  expect(await getCard('Spend').innerText()).toContain('Since 09:00 (the UTC day)');
  expect(await getCard('Spend').locator('strong').allTextContents()).toEqual(['$0.00', formatUsd(status.spend_30d)]);
  const { learned_today, live, dwelling } = status.learnings;
  expect(await page.locator('.tile strong').allTextContents()).toEqual(
    [learned_today, live, dwelling, status.pending_count].map(String),
  );
  expect(await sandbox.json('digest', '2027-01-05')).toMatchObject({ day: '2027-01-04' });
});

test('Recent changes is complete and current, and each tile counts the items of its list', async () => {
  const sandbox = createIntegrationSandbox({ max_eviction_fraction_per_run: 1 });
  const [outdated] = sandbox.seedLearnings('Deploy on Fridays.');
  const topics = ['pnpm', 'vitest', 'biome', 'docker', 'postgres', 'redis'];
  await sandbox.integrateDrafts(
    ...topics.map((topic) => ({
      lesson: createContent(`Use ${topic}.`),
      evidence: [createQuote(topic, { text: `use ${topic}` })],
    })),
    {
      kind: 'deprecate',
      targets: [toProposalTarget(outdated)],
      lesson: null,
      confidence: 9,
      evidence: createInferredQuotes('s1', 's2'),
    },
  );
  const { id } = sandbox
    .getStore()
    .listHeads()
    .find(({ content }) => content === 'Use pnpm.');
  editLearning(sandbox.context(), id, { content: 'Use pnpm 10.' });
  const { page, clickButton, waitForText } = await openPage(sandbox);

  await clickButton('Show 2 more');
  await page.getByRole('link', { name: /Use pnpm 10.*reworded since/ }).waitFor();
  const changes = page.getByRole('region', { name: 'Recent changes' }).locator('li');
  await changes.nth(6).waitFor();
  expect(await changes.count()).toBe(7);
  for (const [label, count, listSummary] of [
    ['Learned today', 6, '6 learnings'],
    ['Changes dwelling', 1, '1 learning'],
    ['Live learnings', 7, '7 learnings'],
  ]) {
    await page.getByRole('link', { name: `${label} ${count}` }).click();
    await waitForText(listSummary);
    await page.goBack();
  }
});

test('with a corrupt journal, no count is shown and no applied proposal is waiting', async () => {
  const sandbox = createIntegrationSandbox();
  await sandbox.integrateDrafts({});
  appendFileSync(join(sandbox.home.store, readdirSync(sandbox.home.store)[0]), 'not json\n');
  const { page, waitForText } = await openPage(sandbox);
  await waitForText(/Something is broken/);

  expect(await page.locator('.tile, .count').count()).toBe(0);
  expect((await sandbox.dream('status')).stdout).toContain('Learnings    unknown');
});

test('before the first night, Overview shows the scan and what setup lacks', async () => {
  const sandbox = createSandbox();
  const prompt = 'Please run the migrations before you start the dev server.';
  for (const id of ['s1', 's2', 's3']) createClaudeSession({ id }).user(prompt).say('OK').save(sandbox);
  const { page, waitForText } = await openPage(sandbox);
  await waitForText('3 sessions in 1 project');

  expect(await page.getByRole('region', { name: 'Things you keep typing' }).innerText()).toContain(
    'run the migrations',
  );
  expect(await page.getByRole('region', { name: 'Setup is not finished' }).innerText()).toMatch(
    /No hooks are installed.*No nightly run is scheduled/s,
  );
});
