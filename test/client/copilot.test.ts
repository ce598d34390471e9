import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { getLauncherPath } from '../../lib/base/launchers.ts';
import { readDeliveries } from '../../lib/evidence/deliveries.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { registerMcpServers } from '../../lib/install/mcp.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { listQueuedTurns } from '../mine/support.ts';
import { seedLearnings } from '../support/builders.ts';
import { getCopilotEnv, installClient, runClaude, runCopilot } from '../support/clients.ts';
import { openInteractiveSession } from '../support/interactive-clients.ts';
import { countOccurrences, setUpAgentProject } from '../support/real-project.ts';
import { writeFile } from '../support/sandbox.ts';

const RULE = 'Ledger files are appended with the scribe tool.';
const OTHER_RULE = 'Invoices are numbered by year.';
const SUBAGENT_TURN = {
  tool: 'task',
  input: { agent_type: 'explore', name: 'a', description: 'Look', prompt: 'Never trust the cache.' },
};
const createShellTurn = (command) => ({ tool: 'bash', input: { command, description: 'Run it' } });
const createEditTurn = ({ cwd }, name) => ({ tool: 'create', input: { path: join(cwd, name), file_text: 'row' } });
const createPrefixMatcher = (value) => ({ kind: 'command_prefix', value });
const countPerRequest = ({ requests }, text) => requests.map((request) => countOccurrences(request, text));

test('a recorded mistake is learned, and delivered at the start and after the failure', async () => {
  const sandbox = await setUpAgentProject('copilot');
  writeFile(join(sandbox.cwd, 'notes.txt'), 'hello\n');
  const failingCall = createShellTurn('sort --uniq-lines notes.txt');
  const turns = [failingCall, createShellTurn('sort --unique notes.txt')];
  for (const prompt of ['Sort the notes', 'From now on, never sort.']) await runCopilot(sandbox, prompt, { turns });
  await sandbox.night();
  const learnings = await sandbox.json('list', '--project', 'shop');
  expect(learnings).toMatchObject([{ content: expect.stringContaining('--uniq-lines') }]);

  const nextSession = await runCopilot(sandbox, 'Sort the notes', { turns: [failingCall, failingCall] });
  expect(countPerRequest(nextSession, learnings[0].content)).toEqual([1, 2, 2]);
  expect(readDeliveries(sandbox.home).map(({ event }) => event)).toEqual(['SessionStart', 'PostToolUse']);
  await sandbox.json('step', 'mine');
  expect(JSON.stringify(readQueue(sandbox.home))).not.toContain(learnings[0].id);
});

test('a typed rule is announced and reaches Claude Code, and a rewind withdraws it', async () => {
  const sandbox = await setUpAgentProject('copilot', ['--no-key']);
  writeFile(join(sandbox.agents.claude, 'settings.json'), '{}');
  seedLearnings(sandbox.context(), [{ content: OTHER_RULE }]);
  await sandbox.runSetup();
  const session = await openInteractiveSession(
    sandbox,
    'copilot',
    'From now on, always append to the ledger with scribe.',
    ['First.', 'Second.', 'Third.'],
  );
  const isIdle = () => readRuns(sandbox.home).runs.every(({ state }) => state !== 'running');
  const countLearnings = () => openStore(sandbox.context()).listLive(sandbox.context().config).length;
  await session.waitUntil(() => countLearnings() === 2 && isIdle());
  await session.submitText('Go on', 'Dreaming learned');
  await session.pressKeys([], 'Second.');
  const claudeSession = await runClaude(sandbox, 'Hello', { cwd: sandbox.cwd });
  expect(countPerRequest(claudeSession, 'append to the ledger with scribe')).toEqual([1]);

  await session.submitText('/rewind', 'Rewind to a previous point');
  await session.pressKeys(['Down'], '❯  1.');
  await session.pressKeys(['Enter'], 'Conversation only');
  await session.pressKeys(['Enter'], 'Rewound');
  await session.pressKeys(['C-u'], '');
  await session.submitText('Hello again', 'Third.');
  await session.waitUntil(() => countLearnings() === 1 && isIdle());
  expect(countOccurrences(session.requests.at(-1), OTHER_RULE)).toBe(1);
});

test('subagents and resumed sessions get the learnings once', async () => {
  const sandbox = await setUpAgentProject('copilot');
  seedLearnings(sandbox.context(), [{ content: RULE }]);
  expect(countPerRequest(await runCopilot(sandbox, 'Hello', { turns: [SUBAGENT_TURN] }), RULE)).toEqual([1, 1, 1]);
  expect(countPerRequest(await runCopilot(sandbox, 'Hello', { args: ['--continue'] }), RULE)).toEqual([1]);
});

test("delivered notes, a subagent's prompt and a fork's copies are not mined as the user's words", async () => {
  const sandbox = await setUpAgentProject('copilot');
  seedLearnings(sandbox.context(), [{ content: RULE, trigger: { kind: 'phrase_set', value: ['ledger'] } }]);
  const turns = [SUBAGENT_TURN, 'Report.', 'First.', 'Second.'];
  const session = await openInteractiveSession(sandbox, 'copilot', 'Add a row to the ledger', turns);
  await session.pressKeys([], 'First.');
  await session.submitText('/fork', 'MCP Servers reloaded');
  await session.submitText('Work in the fork', 'Second.');
  expect(countOccurrences(session.requests.at(-1), RULE)).toBe(1);
  await sandbox.json('step', 'mine');
  expect(readQueue(sandbox.home)).toMatchObject([
    { text: 'Add a row to the ledger', sightings: [{}] },
    { text: 'Work in the fork', sightings: [{}] },
  ]);
});

test('a check refuses a call once, and a removed package blocks nothing', async () => {
  const sandbox = await setUpAgentProject('copilot');
  seedLearnings(sandbox.context(), [{ content: RULE, guard: true, trigger: createPrefixMatcher('touch') }]);
  await sandbox.runSetup();
  const call = createShellTurn('touch ledger');
  const guardedSession = await runCopilot(sandbox, 'Add a row', { turns: [call, call] });
  expect(countPerRequest(guardedSession, 'Denied by preToolUse hook')).toEqual([0, 1, 1]);
  expect(existsSync(join(sandbox.cwd, 'ledger'))).toBe(true);

  const launcherPath = getLauncherPath(sandbox.home, 'dream-hook');
  writeFile(launcherPath, readFileSync(launcherPath, 'utf8').replace(/^bin=.*/m, `bin=${sandbox.root}/removed`));
  await runCopilot(sandbox, 'Add a row', { turns: [createShellTurn('touch journal')] });
  expect(existsSync(join(sandbox.cwd, 'journal'))).toBe(true);
});

test('a require_after check continues the turn once, and its request is not mined', async () => {
  const sandbox = await setUpAgentProject('copilot');
  const call = { kind: 'path_glob', value: '**/*.ledger' };
  const check = JSON.stringify({ kind: 'require_after', call, required: createPrefixMatcher('ls') });
  await sandbox.json('add', RULE, '--project', 'shop', '--check', check);
  const turns = [createEditTurn(sandbox, 'a.ledger'), 'Added.', createShellTurn('ls'), 'Listed.'];
  const session = await openInteractiveSession(sandbox, 'copilot', 'Add a row', turns);
  await session.pressKeys([], 'Listed.');
  expect(countPerRequest(session, 'You will not be asked again')).toEqual([0, 0, 1, 1]);
  await sandbox.json('step', 'mine');
  expect(listQueuedTurns(sandbox)).toEqual(['Add a row']);
});

test('a require_before check is met by a successful command, until the next edit', async () => {
  const sandbox = await setUpAgentProject('copilot');
  const check = { kind: 'require_before', call: createPrefixMatcher('uname'), required: createPrefixMatcher('test') };
  await sandbox.json('add', RULE, '--project', 'shop', '--check', JSON.stringify(check));
  const turns = [
    ...['test -e missing', 'uname -a', 'test -e .', 'uname -m'].map(createShellTurn),
    createEditTurn(sandbox, 'a.ledger'),
    createShellTurn('uname -r'),
  ];
  const session = await runCopilot(sandbox, 'Add a row', { turns });
  expect(countPerRequest(session, 'This call was not run')).toEqual([0, 0, 1, 1, 1, 1, 2]);
});

test('the first prompt after a compaction brings the learnings again', async () => {
  const sandbox = await setUpAgentProject('copilot');
  seedLearnings(sandbox.context(), [{ content: RULE }]);
  const session = await openInteractiveSession(sandbox, 'copilot', 'Hello', ['First.', 'Summary.', 'Second.']);
  await session.pressKeys([], 'First.');
  await session.submitText('/compact', 'Compaction completed');
  await session.submitText('Go on', 'Second.');
  expect(countOccurrences(session.requests.at(-1), RULE)).toBe(1);
});

test('the registered MCP server can be searched, and uninstall removes it and the hooks', async () => {
  const sandbox = await setUpAgentProject('copilot');
  sandbox.env.PATH = `${dirname(await installClient('copilot'))}:${sandbox.env.PATH}`;
  Object.assign(sandbox.env, getCopilotEnv(sandbox.env.ANTHROPIC_BASE_URL));
  expect(registerMcpServers(sandbox.context(), ['copilot'])).toEqual([{ agent: 'copilot', state: 'registered' }]);
  seedLearnings(sandbox.context(), [{ content: RULE, trigger: { kind: 'phrase_set', value: ['bookkeeping'] } }]);
  const turns = [{ tool: 'dreaming-search', input: { query: 'ledger' } }];
  expect(countPerRequest(await runCopilot(sandbox, 'Look it up', { turns }), RULE)).toEqual([0, 1]);

  expect((await sandbox.json('uninstall')).mcp_servers).toEqual([{ agent: 'copilot', state: 'removed' }]);
  expect(existsSync(join(sandbox.agents.copilot, 'hooks/dreaming.json'))).toBe(false);
});
