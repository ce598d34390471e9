import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpBrowser } from '../support/browser.ts';
import { createRepository } from '../support/git.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, getTimeAfterDays, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const openPage = setUpBrowser();
const CHECK = { kind: 'forbid', call: { kind: 'command_prefix', value: 'git stash' } };

test('an audit shows its price before it sends anything, and a broken rule is enforced through a proposal', async () => {
  const sandbox = createSandbox();
  const answerPassages = ({ input }) => ({
    answer: { passages: input.passages.map(({ id }) => ({ id, is_rule: true, checks: [CHECK] })) },
  });
  const model = (await startModelServer(answerPassages)).connect(sandbox);
  const { path, git } = createRepository(join(sandbox.root, 'shop'));
  writeFile(join(path, 'CLAUDE.md'), 'Never stash.\n');
  git('add', '.');
  git('commit', '-m', 'Add rules', '--date', getTimeAfterDays(-10));
  createClaudeSession({ cwd: path, at: getTimeAfterDays(-2) })
    .user('Fix it.')
    .bash('git stash')
    .save(sandbox);
  await sandbox.json('step', 'mine');
  const { page, server, clickButton, clickDialogButton, waitForText } = await openPage(sandbox, '/audit');

  expect((await server.callApi('POST /audits', { directory: sandbox.root })).status).toBe(400);
  await clickButton('Audit…');
  expect(await page.getByRole('dialog').innerText()).toMatch(/^Audit for about \$0\.\d+\?.*1 passage of CLAUDE\.md/s);
  await clickDialogButton('Cancel');
  await clickButton('Audit…');
  await page.getByRole('dialog').waitFor();
  expect(model.requests).toHaveLength(0);
  await clickDialogButton('Send them');
  await waitForText('Broken in 1 of 1 turn');

  await clickButton('Propose to enforce');
  expect(await page.locator('article').innerText()).toContain('Do not run git stash');
  expect(await page.locator('article').innerText()).toMatch(/applied to 1 .* violated in 1/);
  await clickButton('Accept');
  await waitForText('No proposals wait');
  expect(await sandbox.json('list')).toMatchObject([{ check: CHECK, check_status: { state: 'manual' } }]);
});
