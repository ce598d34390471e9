import { expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { applyProposalAsUser } from '../../lib/operations/proposals.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { setUpBrowser } from '../support/browser.ts';
import { createContent, createTestProposal, createQuote, seedLearnings } from '../support/builders.ts';
import { createSandbox } from '../support/sandbox.ts';

const openPage = setUpBrowser();

test('a learning is found, vetoed and restored', async () => {
  const sandbox = createSandbox();
  seedLearnings(sandbox.context(), ['Use pnpm.', ...Array.from({ length: 60 }, (_, index) => `Rule ${index}.`)]);
  const { page, clickButton, clickDialogButton, waitForText } = await openPage(sandbox, '/learnings');
  await waitForText('1–50 of 61');
  await clickButton('Next');
  await waitForText('51–61 of 61');
  await page.keyboard.press('/');
  await page.keyboard.type('pnpm');
  await waitForText('1 learning');
  await page.getByRole('link', { name: 'Use pnpm.' }).click();

  await clickButton('Veto');
  await clickDialogButton('Cancel');
  expect(await sandbox.json('list')).toHaveLength(61);
  await clickButton('Veto');
  await clickDialogButton('Veto');
  await waitForText('Vetoed by hand');
  expect(await sandbox.json('list')).toHaveLength(60);
  await clickButton('Restore');
  await waitForText('Restored by hand');
  expect(await sandbox.json('list')).toHaveLength(61);

  await page.getByRole('link', { name: '← Learnings' }).click();
  expect(await page.getByRole('searchbox').inputValue()).toBe('pnpm');
});

test('the veto and restore dialogs quote the other learning that they affect', async () => {
  const sandbox = createSandbox();
  const [original] = seedLearnings(sandbox.context(), ['Deploy from master.']);
  const proposal = createTestProposal({
    kind: 'supersede',
    targets: [toProposalTarget(original)],
    lesson: createContent('Deploy from main.'),
  });
  saveProposals(sandbox.home, [proposal]);
  const successorId = applyProposalAsUser(sandbox.context(), proposal.id).body.changes[0].id;
  const { page, clickButton, clickDialogButton } = await openPage(sandbox, `/learnings/${original.id}`);

  await clickButton('Restore');
  expect(await page.getByRole('dialog').innerText()).toContain(
    'stop getting the learning that replaced it: “Deploy from main.”',
  );
  await clickDialogButton('Cancel');
  await page.getByRole('link', { name: successorId }).click();
  await clickButton('Veto');
  expect(await page.getByRole('dialog').innerText()).toMatch(
    /Agents stop getting it.*Agents get what it replaced.*“Deploy from master.”/,
  );
  await clickDialogButton('Veto');
  await page.getByText('Vetoed by hand').waitFor();
  expect(await sandbox.json('list')).toMatchObject([{ content: 'Deploy from master.' }]);
});

test('a rejected edit preserves the form input, and a trigger enables the guard', async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), ['Use pnpm.']);
  const { page, clickButton, waitForText } = await openPage(sandbox, `/learnings/${id}`);
  await clickButton('Edit');
  await page.getByRole('textbox', { name: 'Text' }).fill('Use pnpm 10, never npm.');
  await page.getByRole('combobox', { name: 'Trigger' }).selectOption('regex');
  await page.getByLabel('Trigger pattern').fill('npm (install');
  await clickButton('Save');
  await waitForText(/does not compile/);
  await page.getByLabel('Trigger pattern').fill('npm install');
  await clickButton('Save');
  await clickButton('Turn the guard on');
  await waitForText('Turn the guard off');

  expect(await sandbox.json('list')).toMatchObject([
    { content: 'Use pnpm 10, never npm.', trigger: { kind: 'regex', value: 'npm install' }, guard: true },
  ]);
});

test('markup in a quote, a learning or a project name stays text', async () => {
  const markup = '<script>document.title="ran"</script><img src=x onerror="document.title=`ran`"><b>bold</b>';
  const sandbox = createSandbox();
  const fields = { project: '<i>shop</i>', evidence: [createQuote('s1', { text: markup })] };
  const [{ id }] = seedLearnings(sandbox.context(), [{ ...fields, content: '<b>Use</b> pnpm\u202e' }]);
  saveProposals(sandbox.home, [
    createTestProposal({ ...fields, lesson: createContent(markup), justification: markup }),
  ]);
  const { page, server, waitForText } = await openPage(sandbox);

  for (const route of [`/learnings/${id}`, '/proposals']) {
    await page.goto(`${server.origin}/#${route}`);
    await waitForText(route === '/proposals' ? 'Accept' : '<b>Use</b> pnpm\\u{202e}');
    expect(await page.locator('blockquote').textContent()).toBe(markup);
    expect(await page.locator('main').locator('script, img, b, i').count()).toBe(0);
    expect(await page.title()).not.toBe('ran');
  }
});
