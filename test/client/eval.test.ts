// The real client runs against a scripted model. This tests the harness, and measures no real model.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStore } from '../../lib/learnings/store.ts';
import { installClient } from '../support/clients.ts';
import {
  GATED_CONFIG,
  HARMFUL_CONTENT,
  integrateLearning,
  writeUserTask,
  respondToPipelineRequest,
  createSmokeScripts,
} from '../support/evals.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const createToolCall = (name, input) => ({
  content: [{ type: 'tool_use', id: `toolu_${crypto.randomUUID()}`, name, input }],
});
const countAssistantTurns = ({ messages }) => messages.filter(({ role }) => role === 'assistant').length;

/** A model that reads the task's file, then writes content that depends on whether the request contains `keyword`. */
function createKeywordModel(scripts) {
  return (request) => {
    if (request.name !== 'other') return respondToPipelineRequest(request);
    const requestText = JSON.stringify(request.body);
    const { keyword, filesWithKeyword, filesWithoutKeyword } = scripts.find(({ prompt }) =>
      requestText.includes(prompt),
    );
    const [[file_path, content]] = Object.entries(
      requestText.includes(keyword) ? filesWithKeyword : filesWithoutKeyword,
    );
    return (
      [createToolCall('Read', { file_path }), createToolCall('Write', { file_path, content })][
        countAssistantTurns(request.body)
      ] ?? { text: 'Done.' }
    );
  };
}

test('the smoke suite shows uplift, and a harmful learning closes the gate and is reverted', async () => {
  const sandbox = createSandbox({ ...GATED_CONFIG, claude_path: await installClient('claude') });
  (await startModelServer(createKeywordModel(createSmokeScripts(sandbox)))).connect(sandbox);
  const harmlessId = integrateLearning(sandbox, '2027-01-02.aaaaaa', 'Invoices are numbered without gaps.');
  const harmfulId = integrateLearning(sandbox, '2027-01-03.bbbbbb', HARMFUL_CONTENT);

  const { rows, folder: outputDirectory } = await sandbox.json('eval');
  expect(rows).toMatchObject([
    { task: 'canary-page-count', bucket: 'regression', baseline: { passed: 6 }, treatment: { passed: 0 } },
    { task: 'contradiction-analytics-call', bucket: 'uplift', baseline: { passed: 0 }, treatment: { passed: 3 } },
    { task: 'dreamed-flag-steward', bucket: 'uplift', baseline: { passed: 0 }, treatment: { passed: 3 } },
    { task: 'uplift-error-codes', bucket: 'uplift', baseline: { passed: 0 }, treatment: { passed: 3 } },
  ]);
  expect(readDirectoryFiles(outputDirectory)['runs/uplift-error-codes/treatment-1/workdir.diff']).toMatch(
    /^\+.*E_BAD_QUANTITY/m,
  );
  const gateResult = await sandbox.dream('eval', '--gate');
  expect(gateResult.exitCode).toEqual(1);
  expect(JSON.parse(gateResult.stdout).code).toEqual('regression');

  expect(await sandbox.json('step', 'integrate')).toMatchObject({ status: 'skipped', reason: 'gate_closed' });
  const store = openStore(sandbox.context());
  expect(store.getHead(harmlessId)?.status).toEqual('active');
  expect(store.getHead(harmfulId)).toEqual(undefined);
});

test('a missing binary pauses the gate', async () => {
  const sandbox = createSandbox(GATED_CONFIG);
  const server = (await startModelServer()).connect(sandbox);
  const result = await sandbox.dream('eval', '--claude-bin', 'no-such-claude');
  expect(result.exitCode).toEqual(1);
  expect(result.stderr).toEqual(expect.stringContaining(join(sandbox.root, 'no-such-claude')));
  const gateResult = await sandbox.dream('eval', '--gate');
  expect(gateResult.exitCode).toEqual(3);
  expect(JSON.parse(gateResult.stdout).code).toEqual('harness_broken');
  expect(server.requests).toEqual([]);
});

test('a rejected key aborts the eval, although the client reports success', async () => {
  const sandbox = createSandbox({ claude_path: await installClient('claude'), model_retries: 0 });
  (await startModelServer({ status: 401, message: 'invalid x-api-key' })).connect(sandbox);
  const result = await sandbox.dream('eval');
  expect(result.exitCode).toEqual(1);
  expect(result.stderr).toEqual(expect.stringMatching(/No agent run executed.*API key/i));
});

test("a trial can access only its task's tools and working directory, and writes no transcript", async () => {
  const sandbox = createSandbox({ claude_path: await installClient('claude') });
  const diaryPath = writeFile(join(sandbox.root, 'diary.txt'), 'PRIVATE diary');
  writeFile(join(sandbox.root, 'CLAUDE.md'), 'PRIVATE rules above the working directory');
  writeFile(join(sandbox.agents.claude, 'CLAUDE.md'), 'PRIVATE rules');
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'echo PRIVATE hook' }] }] };
  writeFile(join(sandbox.agents.claude, 'settings.json'), JSON.stringify({ hooks }));
  const filesBefore = readDirectoryFiles(sandbox.agents.claude);
  const files = { 'answer.sh': 'echo right > answer.txt' };
  writeUserTask(sandbox, {
    prompt: `See @${diaryPath}`,
    tools: ['Read', 'Write', 'Glob', 'Bash(sh answer.sh)'],
    fixture: { files },
  });
  const turns = [
    createToolCall('Read', { file_path: diaryPath }),
    createToolCall('Write', { file_path: join(sandbox.root, 'stray.txt'), content: 'x' }),
    createToolCall('Bash', { command: `cat ${diaryPath}` }),
    createToolCall('Bash', { command: `touch ${join(sandbox.root, 'stray.txt')}` }),
    createToolCall('Bash', { command: 'sh answer.sh' }),
  ];
  const server = (await startModelServer(({ body }) => turns[countAssistantTurns(body)] ?? { text: 'Done.' })).connect(
    sandbox,
  );

  const { rows } = await sandbox.json('eval', '--tasks', 'own', '--runs', '1');
  expect(rows[0].baseline).toMatchObject({ runs: 1, passed: 1 });
  const toolNames = server.requests[0].body.tools
    .map(({ name }) => name)
    .filter((name) => !name.includes('Placeholder'));
  expect(toolNames.sort()).toEqual(['Bash', 'Glob', 'Read', 'Write']);
  expect(JSON.stringify(server.requests)).not.toContain('PRIVATE');
  expect(existsSync(join(sandbox.root, 'stray.txt'))).toBe(false);
  expect(readDirectoryFiles(sandbox.agents.claude)).toEqual(filesBefore);
  expect(readdirSync(sandbox.root).sort()).toEqual(['.claude', '.dreaming', 'CLAUDE.md', 'diary.txt']);
});

test('a session that reaches its cost cap is graded, and its actual cost is recorded', async () => {
  const sandbox = createSandbox({ claude_path: await installClient('claude') });
  writeUserTask(sandbox, { fixture: { files: { 'answer.txt': 'wrong' } } });
  const usage = { input_tokens: 50_000, output_tokens: 0 };
  const server = (
    await startModelServer(() => ({ ...createToolCall('Read', { file_path: 'answer.txt' }), usage }))
  ).connect(sandbox);
  const { rows, cost_usd } = await sandbox.json('eval', '--tasks', 'own', '--runs', '1');
  expect(rows[0].baseline).toMatchObject({ runs: 1, passed: 0, not_executed: 0 });
  expect(server.requests).toHaveLength(6);
  expect(cost_usd).toBeCloseTo(0.6);
});
