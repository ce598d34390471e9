import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hookAdapter } from '../../lib/agents/copilot/hook-adapter.ts';
import { createCopilotSession } from '../support/copilot.ts';
import { createSandbox } from '../support/sandbox.ts';

const SUBAGENT = { session_id: 'a1', agent_id: 'a1', agent_type: 'explore', parent_agent_id: 's1' };
const parseEvent = (hook_event_name, fields = {}, env = {}) =>
  hookAdapter.parseEvent({ hook_event_name, session_id: 's1', cwd: '/shop', ...fields }, env);
const parseShellResult = (text_result_for_llm, command = 'make') =>
  parseEvent('PostToolUse', { tool_name: 'Bash', tool_input: { command }, tool_result: { text_result_for_llm } });

test('a command with a non-zero exit code is a failure, with the error text that mining stores', () => {
  expect(parseShellResult('no rule\n<shellId: 0 completed with exit code 2>')).toMatchObject({
    failed: true,
    call: { tool: 'Bash', input: 'make', error: 'Exit code 2\nno rule' },
  });
});

test.each([
  ['make', '<shellId: 0 completed with exit code 0>', true],
  ['make | tail', '<shellId: 0 completed with exit code 0>', false],
  ['make', '<command started in background with shellId: 0>', false],
])('for `%s` with the output %s, isSuccess is %s', (command, output, isSuccess) => {
  expect(parseShellResult(output, command)).toMatchObject({ failed: false, isSuccess });
});

test("a subagent's call belongs to the parent's session", () => {
  expect(parseEvent('PreToolUse', { ...SUBAGENT, tool_name: 'Read', tool_input: { path: 'a.ts' } })).toMatchObject({
    session: 's1',
    subagent: 'a1',
    call: { tool: 'Read', input: 'a.ts' },
  });
});

test.each([
  ["a subagent's prompt", 'UserPromptSubmit', { ...SUBAGENT, prompt: 'Look around' }],
  ["a subagent's stop", 'Stop', SUBAGENT],
  ['a notification', 'UserPromptSubmit', { prompt: '<system_notification>\nShell command completed' }],
  ["Dreaming's own request", 'UserPromptSubmit', { prompt: '<dreaming-notes>\nRun the tests.' }],
])('%s is no hook event', (_, eventName, fields) => {
  expect(parseEvent(eventName, fields)).toBeNull();
});

const answerPrompt = (session, fields?) =>
  session.event('hook.end', { hookType: 'userPromptSubmitted', success: true }, fields);
const compactSession = (session, success = true) => session.event('session.compaction_complete', { success });

test.each([
  ['a rewind', true, (session) => session.event('session.info', { infoType: 'rewind' })],
  ['a compaction early in a long turn', true, (session) => compactSession(session).say('x'.repeat(200_000))],
  ["a compaction and a subagent's prompt", true, (session) => answerPrompt(compactSession(session), { agentId: 'a1' })],
  ['a failed compaction', false, (session) => compactSession(session, false)],
  ['a compaction and another prompt', false, (session) => answerPrompt(compactSession(session))],
  ['a compaction and a resumption', false, (session) => compactSession(session).resume()],
  ['a reply that quotes a rewind', false, (session) => session.say('{"infoType":"rewind"}')],
])('at a prompt after %s, isContextCleared is %s', (_, expected, addRecords) => {
  const sandbox = createSandbox();
  const session = addRecords(answerPrompt(createCopilotSession()).user('fix it'));
  session.save(sandbox);
  const env = { COPILOT_HOOK_DIR: join(sandbox.agents.copilot, 'hooks') };
  const event = parseEvent('UserPromptSubmit', { session_id: session.id, prompt: 'go on' }, env);
  expect(event.isContextCleared).toBe(expected);
});
