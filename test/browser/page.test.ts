import { expect, test } from 'vitest';
import { setUpBrowser } from '../support/browser.ts';
import { createSandbox } from '../support/sandbox.ts';

const openPage = setUpBrowser();

test('every view of a populated home fits a 320 px viewport, and the timeline is drawn', async () => {
  const sandbox = createSandbox();
  await sandbox.night('--offline', '--home', sandbox.home.root);
  const { page, waitForText } = await openPage(sandbox, '/', {
    viewport: { width: 320, height: 640 },
    colorScheme: 'dark',
  });
  const measureOverflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  const visits = [
    ['Overview', 'Evidence found'],
    ['Learnings', /use pnpm/],
    ['Never edit a file', /1 of 3 sessions made the mistake/],
    ['Proposals', 'No proposals wait'],
    ['Decided', 'applied'],
    ['Audit', 'Audit a project'],
    ['Runs', 'completed'],
    ['Settings', 'Thresholds'],
  ];
  for (const [name, text] of visits) {
    await page.getByRole('link', { name }).first().click();
    await waitForText(text);
    expect(await measureOverflow(), name).toBe(0);
  }
});

test('the token is removed from the URL and persists across a reload; a missing token or stopped server is reported', async () => {
  const { page, server, waitForText } = await openPage(createSandbox());
  await waitForText(/Ready for the first night/);
  expect(page.url()).not.toContain(server.token);
  await page.reload();
  await waitForText(/Ready for the first night/);

  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await waitForText(/The token is missing/);
  server.child.kill();
  await waitForText('The server has stopped.');
});
