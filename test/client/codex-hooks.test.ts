import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { readDeliveries } from '../../lib/evidence/deliveries.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { removeHooks } from '../../lib/install/hooks.ts';
import { findInstallationProblems } from '../../lib/install/problems.ts';
import { BLOCK_END, BLOCK_START, formatExportMarker } from '../../lib/text/export-block.ts';
import { seedLearnings } from '../support/builders.ts';
import { DUMMY_KEY, getCodexArguments, installClient, runCodex } from '../support/clients.ts';
import { setUpAgentProject, countOccurrences } from '../support/real-project.ts';
import { startScriptedModel } from '../support/scripted-model.ts';
import { writeFile } from '../support/sandbox.ts';

const RULE = 'Ledger files are appended with the scribe tool.';
// Replaces the user's response to the trust prompt, which only the terminal interface shows.
const args = ['--dangerously-bypass-hook-trust'];

test('the pipeline learns from recorded sessions without an API key, and the next session receives the learning once', async () => {
  const sandbox = await setUpAgentProject('codex');
  const { cwd } = sandbox;
  writeFile(join(cwd, 'notes.txt'), 'hello\n');
  const failingCall = { shell: 'sort --uniq-lines notes.txt' };
  for (const prompt of ['Sort the notes', 'Sort them again']) {
    await runCodex(sandbox, prompt, { cwd, args, turns: [failingCall, { shell: 'sort --unique notes.txt' }] });
  }
  expect((await sandbox.night()).exitCode).toBe(0);
  const [learning] = await sandbox.json('list', '--project', 'shop');
  expect(learning.content).toContain('--uniq-lines');

  const untrustedSession = await runCodex(sandbox, 'Sort the notes', { cwd });
  expect(countOccurrences(untrustedSession.requests[0], learning.content)).toBe(0);
  const nextSession = await runCodex(sandbox, 'Sort the notes', { cwd, args, turns: [failingCall, failingCall] });
  expect(nextSession.requests.map((request) => countOccurrences(request, learning.content))).toEqual([1, 2, 2]);
  expect(readDeliveries(sandbox.home).map(({ event }) => event)).toEqual(['SessionStart', 'PostToolUse']);

  await sandbox.json('step', 'mine');
  expect(JSON.stringify(readQueue(sandbox.home))).not.toContain(learning.id);
});

test('the guard denies a call once and allows the retry, and its message is not mined', async () => {
  const sandbox = await setUpAgentProject('codex');
  seedLearnings(sandbox.context(), [
    { content: RULE, guard: true, trigger: { kind: 'command_prefix', value: 'tee -a' } },
  ]);
  await sandbox.runSetup();
  const call = { shell: 'echo row | tee -a ledger' };
  const { requests } = await runCodex(sandbox, 'Add a row', { cwd: sandbox.cwd, args, turns: [call, call] });
  expect(requests.map((request) => countOccurrences(request, 'This call was not run'))).toEqual([0, 1, 1]);
  expect(readFileSync(join(sandbox.cwd, 'ledger'), 'utf8')).toBe('row\n');
  await sandbox.json('step', 'mine');
  expect(JSON.stringify(readQueue(sandbox.home))).not.toContain('scribe');
});

test('learnings that fill token_budget are sent untruncated, and an exported learning is sent once', async () => {
  const sandbox = await setUpAgentProject('codex');
  sandbox.configure({ token_budget: 2300 });
  const longContents = Array.from({ length: 40 }, (_, index) => `${index} ${'漢字'.repeat(60)} ends here`);
  const [{ id }] = seedLearnings(sandbox.context(), [RULE, ...longContents]);
  writeFile(join(sandbox.cwd, 'AGENTS.md'), `${BLOCK_START}\n- ${RULE} ${formatExportMarker(id)}\n${BLOCK_END}\n`);
  const [request] = (await runCodex(sandbox, 'Hello', { cwd: sandbox.cwd, args })).requests;
  expect(countOccurrences(request, 'ends here')).toBe(readDeliveries(sandbox.home)[0].learnings.length);
  expect(countOccurrences(request, RULE)).toBe(1);
});

/** Returns Codex's own list of hooks, with their trust keys, hashes and statuses. */
async function listCodexHooks(sandbox) {
  const { url } = await startScriptedModel([]);
  const server = execa(await installClient('codex'), ['app-server', ...getCodexArguments(url)], {
    cwd: sandbox.cwd,
    env: { ...sandbox.env, LOOPBACK_KEY: DUMMY_KEY },
    extendEnv: false,
  });
  const sendRequest = (request) => server.stdin.write(`${JSON.stringify(request)}\n`);
  sendRequest({ id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } });
  let hooks;
  for await (const line of server) {
    const { id, result } = JSON.parse(line);
    if (id === 1) sendRequest({ id: 2, method: 'hooks/list', params: {} });
    if (id !== 2) continue;
    hooks = result.data[0].hooks;
    server.stdin.end();
  }
  return hooks;
}

test("the trust check accepts Codex's hashes, and the user's hook stays trusted after uninstalling", async () => {
  const sandbox = await setUpAgentProject('codex');
  const path = join(sandbox.agents.codex, 'hooks.json');
  const { hooks } = JSON.parse(readFileSync(path, 'utf8'));
  hooks.SessionStart.push({ hooks: [{ type: 'command', command: 'echo user' }] });
  writeFile(path, JSON.stringify({ hooks }));
  const listProblemCodes = () => findInstallationProblems(sandbox).map(({ code }) => code);
  expect(listProblemCodes()).toContain('hooks_untrusted');
  const tables = (await listCodexHooks(sandbox)).map(
    ({ key, currentHash }) => `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`,
  );
  writeFile(join(sandbox.agents.codex, 'config.toml'), tables.join('\n'));
  expect(listProblemCodes()).not.toContain('hooks_untrusted');
  removeHooks(sandbox.context());
  expect(await listCodexHooks(sandbox)).toMatchObject([{ command: 'echo user', trustStatus: 'trusted' }]);
});
