import { expect, test } from 'vitest';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';
import { mineSessions } from './support.ts';

async function listMidTurnPrompts(session) {
  const { activity } = await mineSessions(session);
  return activity.filter((row) => row.mid_turn).map(({ text }) => text);
}

test('feedback on a refused call, a queued message and a prompt after an interruption start no turn', async () => {
  const session = createClaudeSession().user('Release it.').refuse('git push', 'Tag it first.').bash('git tag v1');
  session.attach({ type: 'queued_command', prompt: 'And write notes.' }).bash('ls');
  session.userRow('[Request interrupted by user]').user('Shorter, please.').say('Done.').user('Now the docs.');
  expect(await listMidTurnPrompts(session)).toEqual(['Tag it first.', 'And write notes.', 'Shorter, please.']);
});

test('a Codex prompt after an aborted turn starts no turn', async () => {
  const session = createCodexSession().user('Release it.').bash('ls').event({ type: 'turn_aborted' });
  session.user('Tag it first.').say('Done.').user('Now the docs.');
  expect(await listMidTurnPrompts(session)).toEqual(['Tag it first.']);
});

test('the first call after a prompt without typed text starts a turn', async () => {
  const session = createClaudeSession().user('Release it.').bash('ls').say('Shall I run the tests?');
  session.user('run the tests', { promptSource: 'suggestion_accepted' }).bash('npm test').bash('git status');
  const { calls } = await mineSessions(session);
  expect(calls.filter((call) => call.starts_turn).map(({ input }) => input)).toEqual(['npm test']);
});

test.each(['"', "'"])('a command after a long message in %s quotes is stored', async (quote) => {
  const command = `git commit -m ${quote}${'A long line.\n'.repeat(300)}${quote} && git push`;
  const { calls } = await mineSessions(createClaudeSession().user('Push it.').bash(command));
  expect(calls[0].input).toBe('git commit -m "…" && git push');
});
