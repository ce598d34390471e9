import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadHookAdapter } from '../../lib/agents/load-hook-adapter.ts';
import { readLoadedRules } from '../../lib/agents/loaded-rules.ts';
import { AGENTS, getAgent } from '../../lib/agents/registry.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

function mineCalls(agentId, record) {
  const events = [];
  const metadata = { session: 's1', cwd: '/shop', remote: null };
  getAgent(agentId)
    .transcripts.createReader(metadata, (event) => events.push(event))
    .read(record);
  return events.filter(({ kind }) => kind === 'call').map(({ tool, input }) => ({ tool, input }));
}

function parseHookCall(agentId, tool_name, tool_input) {
  const payload = { hook_event_name: 'PreToolUse', session_id: 's1', cwd: '/shop', tool_name, tool_input };
  const { tool, input } = getAgent(agentId).hooks.parseEvent(payload, {}).call;
  return { tool, input };
}

test.each(AGENTS)('a hook process loads the registered adapter of $id', async ({ id, hooks }) => {
  expect(await loadHookAdapter(id)).toBe(hooks);
});

test.each([
  ['Skill', { skill: 'deploy' }, 'deploy'],
  ['Agent', { description: 'Review the diff', prompt: 'Read it' }, 'Review the diff'],
  ['Bash', { description: 'List files', command: 'ls' }, 'ls'],
])('mining and hooks normalize the Claude Code tool %s identically', (tool, args, input) => {
  const content = [{ type: 'tool_use', id: 'c1', name: tool, input: args }];
  expect(mineCalls('claude', { type: 'assistant', message: { content } })).toEqual([{ tool, input }]);
  expect(parseHookCall('claude', tool, args)).toEqual({ tool, input });
});

test.each([
  ['*** Add File: a.ts\n+*** Delete File: quoted.ts', 'Write', ['a.ts']],
  ['*** Update File: a.ts\n*** Move to: b.ts', 'Edit', ['a.ts', 'b.ts']],
])('mining and hooks normalize the Codex patch %j identically', (body, tool, paths) => {
  const patch = `*** Begin Patch\n${body}\n*** End Patch`;
  const payload = { type: 'custom_tool_call', call_id: 'c1', name: 'apply_patch', input: patch };
  expect(mineCalls('codex', { type: 'response_item', payload })).toEqual(paths.map((input) => ({ tool, input })));
  expect(parseHookCall('codex', 'apply_patch', { command: patch })).toEqual({ tool, input: paths.join('\n') });
});

test('loaded rules come from the instruction files that the hook adapters list', () => {
  const sandbox = createSandbox();
  const cwd = join(sandbox.root, 'shop');
  mkdirSync(join(cwd, '.git'), { recursive: true });
  writeFile(join(cwd, 'CLAUDE.md'), 'Use pnpm.');
  writeFile(join(cwd, 'AGENTS.override.md'), 'Use tabs.');
  writeFile(join(cwd, 'AGENTS.md'), 'Use spaces.');
  const context = sandbox.context();
  const readRuleTexts = (agentName) => readLoadedRules(context, [cwd], new Set([agentName])).map(({ text }) => text);
  expect(readRuleTexts('claude-code')).toEqual(['Use pnpm.']);
  expect(readRuleTexts('codex')).toEqual(['Use tabs.']);
  expect(readRuleTexts('copilot')).toEqual(['Use spaces.', 'Use pnpm.']);
});

test.each(['agent-message', 'cross-session-message', 'teammate-message', 'task-notification', 'codex_delegation'])(
  'a prompt in <%s> is no hook event',
  (tag) => {
    const prompt = `<${tag} from="reviewer">the migration is fine</${tag}>`;
    const payload = { hook_event_name: 'UserPromptSubmit', session_id: 's1', cwd: '/shop', prompt };
    expect(getAgent('claude').hooks.parseEvent(payload, {})).toBeNull();
  },
);
