import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openCode } from '../../lib/agents/opencode/agent.ts';
import { getLauncherPath } from '../../lib/base/launchers.ts';
import { installHooks, removeHooks } from '../../lib/install/hooks.ts';
import { removeMcpServers } from '../../lib/install/mcp.ts';
import { findInstallationProblems } from '../../lib/install/problems.ts';
import { seedLearnings } from '../support/builders.ts';
import { createRepository } from '../support/git.ts';
import { createSandbox, MONDAY, writeFile } from '../support/sandbox.ts';

const RULE = 'Ledger files are appended with the scribe tool.';
const TEE_MATCHER = { kind: 'command_prefix', value: 'tee -a' };

/** Installs the plugin and loads it as OpenCode does, with a client that has the session `s1` and its subagent `s2`. */
async function loadPlugin(learnings) {
  const sandbox = createSandbox();
  const directory = join(sandbox.root, 'shop');
  mkdirSync(directory);
  seedLearnings(sandbox.context(), learnings);
  const path = installHooks(sandbox.context(), 'opencode');
  const originalEnv = process.env;
  process.env = sandbox.env;
  onTestFinished(() => void (process.env = originalEnv));
  const client = {
    session: {
      get: async ({ path: { id } }) => ({ data: { directory, parentID: id === 's2' ? 's1' : undefined } }),
      promptAsync: vi.fn<() => void>(),
    },
    tui: { showToast: async () => {} },
  };
  const hooks = await (await import(path)).createDreamingPlugin({ client });
  /** Returns the text that the plugin added. */
  async function submitPrompt(text, sessionID = 's1') {
    const parts = [{ id: 'prt_1', type: 'text', text }];
    await hooks['chat.message']({ sessionID }, { message: { id: 'msg_1', sessionID }, parts });
    return parts[1]?.text ?? '';
  }
  const sendEvent = (type, info?) => hooks.event({ event: { type, properties: { sessionID: 's1', info } } });
  return { sandbox, path, client, hooks, submitPrompt, sendEvent };
}

test('a learning is delivered once per context, and again after a compaction', async () => {
  const { submitPrompt, sendEvent } = await loadPlugin([RULE]);
  expect(await submitPrompt('Hello')).toContain(RULE);
  expect(await submitPrompt('Hello')).toBe('');
  expect(await submitPrompt('Hello', 's2')).toContain(RULE);
  await sendEvent('session.compacted');
  expect(await submitPrompt('Hello')).toContain(RULE);
});

test('a tool error gets its note in every later request', async () => {
  const { hooks, submitPrompt } = await loadPlugin([
    { content: RULE, trigger: { kind: 'path_glob', value: '**/ledger' } },
  ]);
  await submitPrompt('Hello');
  for (const laterMessages of [[], [{ info: { sessionID: 's1' }, parts: [] }]]) {
    const state = { status: 'error', input: { filePath: '/shop/ledger' }, error: 'File not found' };
    const parts = [{ id: 'prt_2', type: 'tool', tool: 'edit', state }];
    await hooks['experimental.chat.messages.transform'](
      {},
      { messages: [{ info: { sessionID: 's1' }, parts }, ...laterMessages] },
    );
    expect(parts[0].state.error).toContain(RULE);
  }
});

test.each([
  [{ finish: 'stop' }, 1],
  [{ finish: 'tool-calls' }, 0],
  [{ error: { name: 'MessageAbortedError' } }, 0],
])('after an unmet require_after check, a last reply with %j is continued %i times', async (reply, expectedCount) => {
  const check = { kind: 'require_after', call: TEE_MATCHER, required: { kind: 'command_prefix', value: 'make' } };
  const { client, hooks, submitPrompt, sendEvent } = await loadPlugin([
    { content: RULE, check, check_status: { state: 'manual', since: MONDAY } },
  ]);
  await submitPrompt('Hello');
  const call = { tool: 'bash', sessionID: 's1', args: { command: 'tee -a ledger' } };
  await hooks['tool.execute.after'](call, { output: '', metadata: { exit: 0 } });
  await sendEvent('message.updated', { role: 'assistant', ...reply });
  await sendEvent('session.idle');
  await sendEvent('session.idle');
  expect(client.session.promptAsync).toHaveBeenCalledTimes(expectedCount);
});

test.each([
  ['.', true],
  ['../shop-feature', false],
  ['../website', false],
])('a check for the branch main refuses a command with the workdir %s: %s', async (workdir, isRefusalExpected) => {
  const check = { kind: 'forbid', call: { kind: 'command_prefix', value: 'git push' }, branch: 'main' };
  const { sandbox, hooks } = await loadPlugin([
    { content: RULE, check, check_status: { state: 'manual', since: MONDAY } },
  ]);
  createRepository(join(sandbox.root, 'shop')).git('worktree', 'add', '../shop-feature');
  createRepository(join(sandbox.root, 'website'));
  const result = hooks['tool.execute.before'](
    { tool: 'bash', sessionID: 's1' },
    { args: { command: 'git push', workdir } },
  );
  expect((await result.catch(({ message }) => message.includes(RULE))) ?? false).toBe(isRefusalExpected);
});

test.each([
  ['is missing', (path) => rmSync(path)],
  ['finds no package', (path) => writeFile(path, readFileSync(path, 'utf8').replace(/^bin=.*/m, 'bin=/missing'))],
  ['prints invalid JSON', (path) => writeFile(path, '#!/bin/sh\necho oops; exit 2')],
])('a launcher that %s blocks neither a prompt nor a call', async (_name, breakLauncher) => {
  const { sandbox, hooks, submitPrompt } = await loadPlugin([{ content: RULE, guard: true, trigger: TEE_MATCHER }]);
  const requestCall = (command) =>
    hooks['tool.execute.before']({ tool: 'bash', sessionID: 's1' }, { args: { command } });
  await expect(requestCall('tee -a one')).rejects.toThrow(RULE);
  breakLauncher(getLauncherPath(sandbox.home, 'dream-hook'));
  sandbox.env.PATH = '/missing';
  expect(await submitPrompt('x'.repeat(200_000))).toBe('');
  await expect(requestCall('tee -a two')).resolves.toBeUndefined();
});

test('doctor reports a deleted plugin, and uninstall deletes only the plugin of its own home', () => {
  const sandbox = createSandbox();
  const path = installHooks(sandbox.context(), 'opencode');
  const listCodes = () => findInstallationProblems(sandbox).map(({ code }) => code);
  expect(listCodes()).not.toContain('hooks_missing');
  expect(openCode.installer.hooks.remove(createSandbox().home, path, true)).toBe(false);
  rmSync(path);
  expect(listCodes()).toContain('hooks_missing');
  installHooks(sandbox.context(), 'opencode');
  expect(removeHooks(sandbox.context())).toEqual([path]);
  expect(existsSync(path)).toBe(false);
});

test("the user's own plugin of the same name is not overwritten", () => {
  const sandbox = createSandbox();
  writeFile(openCode.installer.getHooksPath(sandbox.context()), 'export const mine = async () => ({});');
  expect(() => installHooks(sandbox.context(), 'opencode')).toThrow('that Dreaming did not write');
});

test('uninstall removes the MCP entry, and preserves comments and other entries', () => {
  const sandbox = createSandbox();
  const server = JSON.stringify({ type: 'local', command: [getLauncherPath(sandbox.home, 'dream'), 'mcp'] });
  const otherText = '// mine\n{"mcp": {"other": {"type": "remote"}';
  const path = writeFile(join(sandbox.agents.opencode, 'opencode.jsonc'), `${otherText}, "dreaming": ${server}},}`);
  expect(removeMcpServers(sandbox.context())).toEqual([{ agent: 'opencode', state: 'removed' }]);
  expect(readFileSync(path, 'utf8')).toBe(`${otherText}},}`);
});

test.each([
  [['shop/AGENTS.md', 'shop/CLAUDE.md', 'AGENTS.md'], ['shop/AGENTS.md']],
  [
    ['shop/CLAUDE.md', '.claude/CLAUDE.md'],
    ['.claude/CLAUDE.md', 'shop/CLAUDE.md'],
  ],
  [['.config/opencode/AGENTS.md', '.claude/CLAUDE.md'], ['.config/opencode/AGENTS.md']],
])('of the instruction files %j, OpenCode loads %j', (paths, expectedPaths) => {
  const sandbox = createSandbox();
  for (const path of [...paths, 'shop/.git/HEAD']) writeFile(join(sandbox.root, path), path);
  const files = openCode.hooks.readInstructions(sandbox.context(), join(sandbox.root, 'shop'));
  expect(files.map(({ text }) => text)).toEqual(expectedPaths);
});
