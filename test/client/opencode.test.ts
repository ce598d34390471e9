import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { getLauncherPath } from '../../lib/base/launchers.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { readTranscriptHistory } from '../../lib/mine/history.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { listQueuedTurns, listTexts } from '../mine/support.ts';
import { seedLearnings } from '../support/builders.ts';
import { installClient, runClaude } from '../support/clients.ts';
import { openInteractiveSession } from '../support/interactive-clients.ts';
import { getOpenCodeEnv, runOpenCode, startOpenCodeServer } from '../support/opencode-client.ts';
import { countOccurrences, setUpAgentProject } from '../support/real-project.ts';
import { createSandbox, MONDAY, writeFile } from '../support/sandbox.ts';
import { waitUntil } from '../support/wait-until.ts';

const RULE_TEXT = 'append to the ledger with scribe';
const SUBAGENT_TURN = {
  tool: 'task',
  input: { description: 'Review', prompt: 'Never trust the cache.', subagent_type: 'general' },
};
const createShellTurn = (command) => ({ tool: 'bash', input: { command, description: 'Run it' } });
const createPrefixMatcher = (value) => ({ kind: 'command_prefix', value });

/** Types a rule in the terminal interface of `agent`, with both agents set up, and waits until it is learned. */
async function teachRule(agent) {
  const sandbox = await setUpAgentProject('opencode', ['--no-key', '--no-mcp']);
  writeFile(join(sandbox.agents.claude, 'settings.json'), '{}');
  await sandbox.runSetup();
  const session = await openInteractiveSession(sandbox, agent, `From now on, always ${RULE_TEXT}.`);
  const isIdle = () => readRuns(sandbox.home).runs.every(({ state }) => state !== 'running');
  await session.waitUntil(() => openStore(sandbox.context()).transactions.length > 0 && isIdle());
  await sandbox.json('config', 'set', 'learn_between_nights', 'false');
  return { sandbox, session };
}

test("a rule typed in OpenCode is announced, and is in Claude Code's next session", async () => {
  const { sandbox, session } = await teachRule('opencode');
  await session.submitText('Go on', 'Dreaming learned');
  const { requests } = await runClaude(sandbox, 'Hello', { cwd: sandbox.cwd });
  expect(countOccurrences(requests[0], RULE_TEXT)).toBe(1);
});

test("a rule typed in Claude Code is in OpenCode's next session, and a removed package blocks no prompt", async () => {
  const { sandbox } = await teachRule('claude');
  const { requests, createSession } = await startOpenCodeServer(sandbox, []);
  await (await createSession()).sendPrompt('Hello');
  const launcher = getLauncherPath(sandbox.home, 'dream-hook');
  writeFile(launcher, readFileSync(launcher, 'utf8').replace(/^bin=.*/m, 'bin=/missing\nPATH=/missing'));
  await (await createSession()).sendPrompt('Hello');
  expect(requests.map((request) => countOccurrences(request, RULE_TEXT))).toEqual([1, 0]);
});

test('a mistake in headless runs is learned and delivered, and their prompts are not mined', async () => {
  const sandbox = await setUpAgentProject('opencode', ['--no-learn-between-nights', '--no-mcp']);
  writeFile(join(sandbox.cwd, 'notes.txt'), 'hello\n');
  const failingCall = createShellTurn('sort --uniq-lines notes.txt');
  const turns = [failingCall, createShellTurn('sort --unique notes.txt')];
  for (const prompt of ['Sort the notes', 'From now on, never sort.']) await runOpenCode(sandbox, prompt, { turns });
  await sandbox.night();
  const learnings = await sandbox.json('list', '--project', 'shop');
  expect(learnings).toMatchObject([{ content: expect.stringContaining('--uniq-lines') }]);
  expect(listQueuedTurns(sandbox)).toEqual([]);
  const { requests } = await runOpenCode(sandbox, 'Sort the notes', { turns: [failingCall] });
  expect(requests.map((request) => countOccurrences(request, learnings[0].content))).toEqual([1, 2]);
});

test('hints and checks reach the model, and only typed turns are mined from the recorded sessions', async () => {
  const sandbox = await setUpAgentProject('opencode', ['--no-learn-between-nights', '--no-mcp']);
  const check = { kind: 'require_after', call: createPrefixMatcher('tee -a'), required: createPrefixMatcher('make') };
  seedLearnings(sandbox.context(), [
    { content: 'Scribe appends the rows.', guard: true, trigger: createPrefixMatcher('tee -a') },
    { content: 'Scribe sorts the rows.', trigger: createPrefixMatcher('sort') },
    { content: 'Scribe reads the rows.', trigger: { kind: 'path_glob', value: '**/missing.txt' } },
    { content: 'Scribe needs a build.', check, check_status: { state: 'manual', since: MONDAY } },
  ]);
  await sandbox.runSetup();
  writeFile(join(sandbox.agents.opencode, 'commands', 'ship.md'), 'Always ship with care. $ARGUMENTS');
  const { requests, createSession, isIdle } = await startOpenCodeServer(sandbox, [
    createShellTurn('sort --uniq-lines'),
    { tool: 'read', input: { filePath: join(sandbox.cwd, 'missing.txt') } },
    createShellTurn('echo row | tee -a ledger'),
    createShellTurn('echo row | tee -a ledger'),
    'Done.',
    'Continued.',
    SUBAGENT_TURN,
  ]);
  const session = await createSession();
  await session.sendPrompt('Add a row to the ledger');
  await waitUntil(() => requests.length === 6 && isIdle());
  const listCounts = (text) => requests.map((request) => countOccurrences(request, text));
  expect(listCounts('Scribe sorts')).toEqual([1, 2, 2, 2, 2, 2]);
  expect(listCounts('Scribe reads')).toEqual([1, 1, 2, 2, 2, 2]);
  expect(listCounts('This call was not run')).toEqual([0, 0, 0, 1, 1, 1]);
  expect(listCounts('Scribe needs')).toEqual([1, 1, 1, 1, 1, 2]);
  expect(readFileSync(join(sandbox.cwd, 'ledger'), 'utf8')).toBe('row\n');

  await session.postAction('command', { command: 'ship', arguments: 'Tag the release first' });
  await (await createSession(session.id)).sendPrompt('Work in the fork');
  const { info } = await session.sendPrompt('Always squash the commits');
  await session.postAction('revert', { messageID: info.parentID });
  const { evidence, activity, problems } = await readTranscriptHistory(sandbox.context());
  expect(listTexts(evidence)).toEqual(['Add a row to the ledger', 'Tag the release first', 'Work in the fork']);
  expect(activity.flatMap(({ outcome }) => outcome ?? [])).toEqual(['failed', 'failed', 'refused', 'ok']);
  expect(JSON.stringify([evidence, activity])).not.toContain('Scribe');
  expect(problems).toEqual([]);
});

test('a require_before check is met by a successful command, until the next edit', async () => {
  const sandbox = await setUpAgentProject('opencode', ['--no-learn-between-nights', '--no-mcp']);
  const check = { kind: 'require_before', call: createPrefixMatcher('uname'), required: createPrefixMatcher('test') };
  await sandbox.json('add', 'Test the ledger first.', '--project', 'shop', '--check', JSON.stringify(check));
  const { requests, createSession } = await startOpenCodeServer(sandbox, [
    ...['test -e missing', 'uname -a', 'test -e .', 'uname -m'].map(createShellTurn),
    { tool: 'write', input: { filePath: join(sandbox.cwd, 'a.ledger'), content: 'row' } },
    createShellTurn('uname -r'),
  ]);
  await (await createSession()).sendPrompt('Add a row');
  expect(requests.map((request) => countOccurrences(request, 'This call was not run'))).toEqual([0, 0, 1, 1, 1, 1, 2]);
});

test('a subagent gets the learnings, and so does the first prompt after a compaction or an undo', async () => {
  const sandbox = await setUpAgentProject('opencode', ['--no-learn-between-nights', '--no-mcp']);
  seedLearnings(sandbox.context(), [{ content: RULE_TEXT }]);
  const { requests, createSession } = await startOpenCodeServer(sandbox, [SUBAGENT_TURN]);
  const session = await createSession();
  await session.sendPrompt('Hello');
  expect(requests.map((request) => countOccurrences(request, RULE_TEXT))).toEqual([1, 1, 1]);
  await session.postAction('summarize', { providerID: 'loopback', modelID: 'm' });
  const { info } = await session.sendPrompt('Go on');
  expect(countOccurrences(requests.at(-1), RULE_TEXT)).toBe(1);
  await session.postAction('revert', { messageID: info.parentID });
  await session.sendPrompt('Go on again');
  expect(countOccurrences(requests.at(-1), RULE_TEXT)).toBe(1);
});

test("setup registers the MCP server with OpenCode's own command, and uninstall removes it and the plugin", async () => {
  const sandbox = createSandbox();
  const configPath = writeFile(
    join(sandbox.agents.opencode, 'opencode.jsonc'),
    '{\n  // mine\n  "share": "disabled"\n}\n',
  );
  sandbox.env.PATH += `:${dirname(await installClient('opencode'))}`;
  Object.assign(sandbox.env, getOpenCodeEnv('http://127.0.0.1:1'));
  const { hooks } = await sandbox.json('setup', '--yes', '--no-schedule', '--no-learn-between-nights');
  expect(readFileSync(configPath, 'utf8')).toContain(getLauncherPath(sandbox.home, 'dream'));
  seedLearnings(sandbox.context(), [{ content: RULE_TEXT, trigger: { kind: 'phrase_set', value: ['bookkeeping'] } }]);
  const cwd = join(sandbox.root, 'shop');
  mkdirSync(cwd);
  const turns = [{ tool: 'dreaming_search', input: { query: 'ledger' } }];
  const { requests } = await runOpenCode({ ...sandbox, cwd }, 'Look it up', { turns });
  expect(requests.map((request) => countOccurrences(request, RULE_TEXT))).toEqual([0, 1]);
  await sandbox.json('uninstall');
  expect(readFileSync(configPath, 'utf8')).not.toContain('dreaming');
  expect(existsSync(hooks[0].file)).toBe(false);
});
