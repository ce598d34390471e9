import { expect, test } from 'vitest';
import { readActivity } from '../../lib/evidence/activity.ts';
import { replayChecks } from '../../lib/evidence/check-replay.ts';
import { frameLearnings } from '../../lib/recall/frame.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';

const [call, required] = ['touch a.md', 'touch b.md'].map((value) => ({ kind: 'command_prefix', value }));
const CHECK = { kind: 'require_after', call, required };
const REQUEST = frameLearnings('The work of this turn may be incomplete.', [{ line: '- Always update b.md too.' }]);
const HOOK_PROMPT = `<hook_prompt hook_run_id="stop:1">${REQUEST}</hook_prompt>`;

function addCodexRequest(session) {
  session.item({ type: 'message', role: 'user', content: [{ type: 'input_text', text: HOOK_PROMPT }] });
  return session.event({ type: 'item_completed', item: { type: 'HookPrompt', fragments: [{ text: REQUEST }] } });
}

test.each([
  [
    'a Claude Code attachment',
    createClaudeSession,
    (session) => session.attach({ type: 'hook_additional_context', hookEvent: 'Stop', content: [REQUEST] }),
  ],
  [
    'Claude Code hook feedback',
    createClaudeSession,
    (session) => session.userRow(`Stop hook feedback:\n${REQUEST}`, { isMeta: true }),
  ],
  ['a Codex hook prompt', () => createCodexSession({ form: 'item' }), addCodexRequest],
  ['a Codex user message', createCodexSession, (session) => session.user(HOOK_PROMPT)],
])('a request to continue in %s is not mined, and starts no turn', async (_, createSession, addRequest) => {
  const sandbox = createIntegrationSandbox();
  const session = createSession().user('Document the basket.').bash('touch a.md').say('Done.');
  addRequest(session).bash('touch b.md').say('Done.').save(sandbox);
  await sandbox.runStep('mine');
  const activity = [...readActivity(sandbox.home)];
  expect(activity.map(({ kind }) => kind)).toEqual(['prompt', 'call', 'call']);
  const [{ summary }] = replayChecks([{ check: CHECK, project: 'shop' }], activity);
  expect(summary).toMatchObject({ turns: 1, applied: 1, violated: 0 });
});
