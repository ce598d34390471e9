import { expect, test } from 'vitest';
import { updateInstallation } from '../../lib/install/installation.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { getTimeAfterDays, MONDAY, writeFile } from '../support/sandbox.ts';

const LEARNED_CHANGE = { at: MONDAY, change: 'learned', id: 'l1', project: 'blog', content: 'Pending activation.' };
const createRedProblem = (name) => ({ code: name, severity: 'red', message: `${name} broke.`, fix: `Fix ${name}.` });

function writeHealth(sandbox, fields) {
  const healthyFields = {
    generated_at: sandbox.env.DREAM_NOW,
    last_success_at: sandbox.env.DREAM_NOW,
    consecutive_red_nights: 0,
  };
  writeFile(
    sandbox.home.health,
    JSON.stringify({ status: 'green', reasons: [], recent_changes: [], ...healthyFields, ...fields }),
  );
}

test('red health shows its first two fixes with the learnings, and defers the change notice', async () => {
  const sandbox = createHookSandbox(['Use pnpm.']);
  writeHealth(sandbox, { reasons: ['one', 'two', 'three'].map(createRedProblem), recent_changes: [LEARNED_CHANGE] });
  const { message, context } = await sandbox.startSession();
  expect(message.match(/Fix \w+/g)).toEqual(['Fix one', 'Fix two']);
  expect(context).toMatch(/Use pnpm[^]*Fix two/);
  expect(context).not.toContain('tell the user');
  writeHealth(sandbox, { reasons: [createRedProblem('one')], consecutive_red_nights: 3 });
  expect((await sandbox.startSession()).context).toContain('tell the user');
  writeHealth(sandbox, { recent_changes: [LEARNED_CHANGE] });
  expect((await sandbox.startSession()).message).toContain('learned 1');
});

test('stale green health is reported as overdue, unless nightly runs are disabled', async () => {
  const sandbox = createHookSandbox();
  writeHealth(sandbox, {});
  expect((await sandbox.startSession()).stdout).toBe('');
  sandbox.setClock(2);
  expect((await sandbox.startSession()).message).toContain('48 hours ago');
  sandbox.configure({ enabled: false });
  expect((await sandbox.startSession()).stdout).toBe('');
});

test('a missing first nightly run is reported, but not on the day of setup', async () => {
  const sandbox = createHookSandbox();
  updateInstallation(sandbox.home, { set_up_at: MONDAY });
  expect((await sandbox.startSession()).stdout).toBe('');
  sandbox.setClock(2);
  expect((await sandbox.startSession()).message).toContain('No night has run');
});

test('changes are reported once a day, to an interactive user, and never to the model', async () => {
  const sandbox = createHookSandbox();
  const changes = [LEARNED_CHANGE, { ...LEARNED_CHANGE, change: 'retired' }];
  writeHealth(sandbox, { recent_changes: changes });
  sandbox.env.CLAUDE_CODE_SESSION_ATTENDED = '0';
  expect((await sandbox.startSession()).stdout).toBe('');
  sandbox.env.CLAUDE_CODE_SESSION_ATTENDED = '1';
  expect(await sandbox.startSession()).toMatchObject({
    message: expect.stringMatching(/^Dreaming learned 1 \(blog: "Pending activation."\) and retired 1\. .*veto.*$/),
    context: '',
  });
  sandbox.setClock(0.1);
  writeHealth(sandbox, {
    recent_changes: [{ ...LEARNED_CHANGE, at: getTimeAfterDays(0.1), content: 'Later.' }, ...changes],
  });
  expect((await sandbox.startSession()).stdout).toBe('');
  sandbox.setClock(1);
  expect((await sandbox.startSession()).message).toContain('learned 1 (blog: "Later.").');
});

test('a corrupt health file does not block delivery', async () => {
  const sandbox = createHookSandbox(['Use pnpm.']);
  writeFile(sandbox.home.health, '{"reasons":7}');
  expect((await sandbox.startSession()).context).toContain('Use pnpm.');
});
