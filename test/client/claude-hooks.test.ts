import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readDeliveries } from '../../lib/evidence/deliveries.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { BLOCK_END, BLOCK_START, formatExportMarker } from '../../lib/text/export-block.ts';
import { seedLearnings } from '../support/builders.ts';
import { runClaude } from '../support/clients.ts';
import { setUpAgentProject, countOccurrences } from '../support/real-project.ts';
import { writeFile } from '../support/sandbox.ts';

const RULE = 'Ledger files are appended with the scribe tool.';
const GUARDED_LEARNING = { content: RULE, guard: true, trigger: { kind: 'command_prefix', value: 'tee -a' } };

test('the pipeline learns from recorded sessions without an API key, and the next session receives the learning once', async () => {
  const sandbox = await setUpAgentProject('claude');
  const { cwd } = sandbox;
  writeFile(join(cwd, 'notes.txt'), 'hello\n');
  const failingCall = { shell: 'sort --uniq-lines notes.txt' };
  for (const prompt of ['Sort the notes', 'Sort them again']) {
    await runClaude(sandbox, prompt, { cwd, turns: [failingCall, { shell: 'sort --unique notes.txt' }] });
  }
  expect((await sandbox.night()).exitCode).toBe(0);
  const learnings = await sandbox.json('list', '--project', 'shop');
  expect(learnings).toHaveLength(1);
  const [learning] = learnings;
  expect(learning.content).toContain('--uniq-lines');

  const nextSession = await runClaude(sandbox, 'Run sort --uniq-lines on the notes', {
    cwd,
    turns: [failingCall, failingCall],
  });
  expect(nextSession.requests.map((request) => countOccurrences(request, learning.content))).toEqual([1, 2, 2]);
  expect(readDeliveries(sandbox.home).map(({ event }) => event)).toEqual(['SessionStart', 'PostToolUseFailure']);

  await sandbox.json('step', 'mine');
  expect(JSON.stringify(readQueue(sandbox.home))).not.toContain(learning.id);
});

test('a resumed session, a fork and a subagent each receive the learning once', async () => {
  const sandbox = await setUpAgentProject('claude');
  const { cwd } = sandbox;
  seedLearnings(sandbox.context(), [RULE]);
  await runClaude(sandbox, 'Hello', { cwd });
  for (const args of [['--continue'], ['--continue', '--fork-session']]) {
    expect(countOccurrences((await runClaude(sandbox, 'Go on', { cwd, args })).requests[0], RULE)).toBe(1);
  }
  const input = {
    description: 'Look',
    prompt: 'Look around',
    subagent_type: 'general-purpose',
    run_in_background: false,
  };
  const { requests } = await runClaude(sandbox, 'Delegate it', { cwd, turns: [{ tool: 'Agent', input }] });
  expect(
    countOccurrences(
      requests.find((request) => countOccurrences(request, 'Delegate it') === 0),
      RULE,
    ),
  ).toBe(1);
});

test('an Explore subagent receives an exported learning once, and a piped failure brings its fix', async () => {
  const sandbox = await setUpAgentProject('claude');
  const { cwd } = sandbox;
  seedLearnings(sandbox.context(), [{ content: RULE, mistake: { kind: 'regex', value: 'frobtest: .*not found' } }]);
  await sandbox.json('export', join(cwd, 'CLAUDE.md'));
  const input = { description: 'Look', prompt: 'Look around', subagent_type: 'Explore', run_in_background: false };
  const turns = [{ tool: 'Agent', input }, 'Nothing found.', { shell: 'frobtest 2>&1 | tail' }];
  const { requests } = await runClaude(sandbox, 'Delegate it', { cwd, turns });
  expect(requests.map((request) => countOccurrences(request, RULE))).toEqual([1, 1, 1, 2]);
});

test('the guard denies a call once and allows the retry, and its message is not mined', async () => {
  const sandbox = await setUpAgentProject('claude');
  seedLearnings(sandbox.context(), [GUARDED_LEARNING]);
  await sandbox.runSetup();
  const call = { shell: 'echo row | tee -a ledger' };
  const { requests } = await runClaude(sandbox, 'Add a row', { cwd: sandbox.cwd, turns: [call, call] });
  expect(requests.map((request) => countOccurrences(request, 'This call was not run'))).toEqual([0, 1, 1]);
  expect(readFileSync(join(sandbox.cwd, 'ledger'), 'utf8')).toBe('row\n');
  await sandbox.json('step', 'mine');
  expect(JSON.stringify(readQueue(sandbox.home))).not.toContain('scribe');
});

test('prompts and tool calls succeed when the Dreaming home directory is missing', async () => {
  const sandbox = await setUpAgentProject('claude');
  seedLearnings(sandbox.context(), [GUARDED_LEARNING]);
  await sandbox.runSetup();
  rmSync(sandbox.home.root, { recursive: true });
  const result = await runClaude(sandbox, 'Add a row', {
    cwd: sandbox.cwd,
    turns: [{ shell: 'echo row | tee -a ledger' }],
  });
  expect(result.exitCode).toBe(0);
  expect(result.stdout).toBe('Done.');
  expect(existsSync(join(sandbox.cwd, 'ledger'))).toBe(true);
});

test.each([
  ['CLAUDE.md', {}],
  ['AGENTS.md', {}],
  ['../AGENTS.md', {}],
  ['AGENTS.md', { 'CLAUDE.local.md': 'Be kind.' }],
  ['AGENTS.md', { '.claude/CLAUDE.md': 'Be kind.' }],
  ['AGENTS.md', { '../CLAUDE.md': 'Be kind.' }],
  ['AGENTS.md', { '../.claude/CLAUDE.md': 'Be kind.' }],
  ['AGENTS.md', { 'CLAUDE.md': 'Be kind.' }],
  ['AGENTS.md', { 'CLAUDE.md': '@AGENTS.md' }],
])('a learning exported to %s, with the other files %j, is sent to the model once', async (exportPath, otherFiles) => {
  const sandbox = await setUpAgentProject('claude');
  const [{ id }] = seedLearnings(sandbox.context(), [RULE]);
  const files = {
    [exportPath]: `${BLOCK_START}\n\n- ${RULE} ${formatExportMarker(id)}\n\n${BLOCK_END}\n`,
    ...otherFiles,
  };
  for (const [path, text] of Object.entries(files)) writeFile(join(sandbox.cwd, path), text);
  expect(countOccurrences((await runClaude(sandbox, 'Hello', { cwd: sandbox.cwd })).requests[0], RULE)).toBe(1);
});

test('a slash command reaches the model with its argument and a command that needs no PATH', async () => {
  const sandbox = await setUpAgentProject('claude');
  const { requests } = await runClaude(sandbox, '/dream-digest 2027-01-04', { cwd: sandbox.cwd });
  expect(countOccurrences(requests[0], `${sandbox.home.root}/bin/dream digest`)).toBe(1);
  expect(countOccurrences(requests[0], 'argument: 2027-01-04')).toBe(1);
});
