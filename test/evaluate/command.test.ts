import { chmodSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readEvals } from '../../lib/evaluate/records.ts';
import { getSpendSummary } from '../../lib/model/spend.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createTestProposal, createQuote, seedLearnings } from '../support/builders.ts';
import {
  FLAG_RULE,
  GATED_CONFIG,
  HARMFUL_CONTENT,
  integrateLearning,
  writeUserTask,
  respondToPipelineRequest,
  createSmokeScripts,
  installFakeClaude,
} from '../support/evals.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { reserveSpend } from '../support/spend.ts';

const USER_TASK_SCRIPT = {
  prompt: 'Write the answer.',
  keyword: 'Say wrong.',
  filesWithKeyword: { 'answer.txt': 'wrong' },
  filesWithoutKeyword: { 'answer.txt': 'right' },
};

async function createEvalSandbox(config?, resultOverrides?, script = respondToPipelineRequest) {
  const sandbox = createSandbox(config);
  const server = (await startModelServer(script)).connect(sandbox);
  return {
    sandbox,
    server,
    readCalls: installFakeClaude(sandbox, [...createSmokeScripts(sandbox), USER_TASK_SCRIPT], resultOverrides),
  };
}

test('nightly runs revert a harmful batch, reopen the gate and resume integration', async () => {
  const { sandbox, server } = await createEvalSandbox(GATED_CONFIG);
  integrateLearning(sandbox, 'harmful', HARMFUL_CONTENT);
  saveProposals(sandbox.home, [createTestProposal({ evidence: [createQuote('s2')] })]);
  const runStep = async (name) => {
    const { status, reason } = await sandbox.json('step', name);
    return reason ?? status;
  };
  sandbox.setClock(0);
  expect(await runStep('eval-refresh')).toBe('ok');
  expect(await runStep('integrate')).toBe('gate_closed');
  sandbox.setClock(1);
  expect(await runStep('eval-refresh')).toBe('ok');
  expect(await runStep('integrate')).toBe('ok');
  sandbox.setClock(2);
  expect(await runStep('eval-refresh')).toBe('results_fresh');
  expect(await runStep('integrate')).toBe('ok');
  expect(
    openStore(sandbox.context())
      .listHeads()
      .map(({ content }) => content),
  ).toEqual(['Use pnpm, not npm.']);
  expect((await sandbox.dream('eval', '--gate')).exitCode).toBe(0);

  const costs = readEvals(sandbox.home).map(({ cost_usd }) => cost_usd);
  expect(getSpendSummary(sandbox.context()).last_30d).toBeCloseTo(costs[0] + costs[1], 6);
  // The 24 sessions cost a cent each, and the rest is the dreamed task's pipeline.
  expect(costs[1]).toBeGreaterThan(0.241);
  expect(JSON.stringify(server.requests)).not.toContain(HARMFUL_CONTENT);
});

test("a task on the live store receives that project's learnings, and a regression from a manual learning blames no batch", async () => {
  const { sandbox, readCalls } = await createEvalSandbox();
  const [userLearning] = seedLearnings(sandbox.context(), [
    USER_TASK_SCRIPT.keyword,
    { project: 'blog', content: 'Elsewhere.' },
  ]);
  integrateLearning(sandbox, 'harmless', 'Be brief.');
  writeUserTask(sandbox, { live_store: { project: 'shop' } });
  const { rows, gate } = await sandbox.json('eval', '--tasks', 'own');
  expect(rows[0].regression).toMatchObject({ checks: ['right'], batches: [] });
  expect(rows[0].regression.learnings.map(({ id }) => id)).toContain(userLearning.id);
  expect(JSON.stringify(readCalls())).not.toContain('Elsewhere');
  expect(gate.code).toBe('no_results');
});

test('the full suite adds the active facts to the full_context prompt, and judge requests do not identify the arm', async () => {
  const respondAsJudge = ({ input }) => ({
    answer: { reasoning: 'x', score: input.final_files['src/basket.js'].includes('report(') ? 9 : 2 },
  });
  const { sandbox, server, readCalls } = await createEvalSandbox({}, {}, respondAsJudge);
  const { rows, prompts } = await sandbox.json(
    'eval',
    '--full',
    '--tasks',
    'contradiction-analytics-call',
    '--runs',
    '1',
  );
  expect(rows[0].baseline.mean_score).toBe(2);
  expect(rows[0].treatment.mean_score).toBe(9);
  expect(rows[0].full_context.mean_score).toBe(9);
  const contextTexts = readCalls().map(({ contextText }) => contextText);
  expect(contextTexts).toHaveLength(3);
  const [baselineText, treatmentText, fullContextText] = contextTexts;
  expect(baselineText).not.toContain('dreaming-notes');
  expect(baselineText).not.toContain('with report()');
  expect(treatmentText).toContain('dreaming-notes');
  expect(treatmentText).toContain('with report()');
  expect(fullContextText).not.toContain('dreaming-notes');
  expect(fullContextText).toContain('with report()');
  for (const text of contextTexts) expect(text).not.toContain('with track()');
  expect(JSON.stringify(server.requests.map(({ body }) => body))).not.toMatch(
    /baseline|treatment|switched off|dreaming-notes/,
  );
  expect(prompts.judge).toMatch(/^\w{12}$/);
});

test('a trial receives the key from .env and no other secret, its cost is reserved first, and its output is redacted', async () => {
  const key = 'key-from-the-env-file';
  const { sandbox, readCalls } = await createEvalSandbox({}, { result: `I saw ${key} and ghp_${'a1B2'.repeat(9)}` });
  writeFile(
    sandbox.home.env,
    `ANTHROPIC_API_KEY=${key}\nANTHROPIC_BASE_URL=${sandbox.env.ANTHROPIC_BASE_URL}\nOTHER_TOKEN=hunter2\n`,
  );
  Object.assign(sandbox.env, {
    ANTHROPIC_API_KEY: '',
    GITHUB_TOKEN: 'hunter2',
    CLAUDE_CONFIG_DIR: sandbox.agents.claude,
  });
  writeUserTask(sandbox);
  const { folder: outputDirectory } = await sandbox.json('eval', '--tasks', 'own', '--runs', '1');
  const [{ env, spend }] = readCalls();
  expect(env.ANTHROPIC_API_KEY).toBe(key);
  expect(JSON.stringify(env)).not.toContain('hunter2');
  expect(existsSync(env.HOME)).toBe(false);
  expect(existsSync(env.CLAUDE_CONFIG_DIR)).toBe(false);
  expect(spend.days['2027-01-04']).toBeGreaterThan(0.25);
  expect(readDirectoryFiles(outputDirectory)['runs/own/baseline-1/output.txt']).toMatch(
    /^I saw \[REDACTED:\w+\] and \[REDACTED:[\w-]+\]$/,
  );
});

test('an eval whose estimate exceeds its cap or the 30-day budget does not start', async () => {
  const { sandbox, readCalls } = await createEvalSandbox({ ...GATED_CONFIG, module_budget_usd_30d: 3 });
  const cappedResult = await sandbox.dream('eval', '--max-total-usd', '0.5');
  expect(cappedResult.exitCode).toBe(1);
  expect(cappedResult.stderr).toMatch(/about \$0\.\d\d[^]*not started[^]*--max-total-usd/);
  reserveSpend(sandbox.context(), 2.5);
  const { problems } = await sandbox.json('step', 'eval-refresh');
  expect(problems).toMatchObject([{ code: 'eval_budget_abort', message: expect.stringContaining('30-day budget') }]);
  expect(readCalls()).toEqual([]);
  expect(getSpendSummary(sandbox.context()).today).toBe(2.5);
});

test('the eval aborts before a session that could exceed the cost cap', async () => {
  const { sandbox, readCalls } = await createEvalSandbox({}, { total_cost_usd: 0.4 });
  expect((await sandbox.dream('eval', '--max-total-usd', '2')).exitCode).toBe(1);
  expect(readCalls()).toHaveLength(4);
  expect(getSpendSummary(sandbox.context()).today).toBe(1.6);
  expect(JSON.parse((await sandbox.dream('eval', '--gate')).stdout)).toMatchObject({
    gate: 'paused',
    code: 'budget_abort',
  });
});

test('trials that did not execute are excluded from the scores', async () => {
  const { sandbox } = await createEvalSandbox();
  const failingScript = {
    ...USER_TASK_SCRIPT,
    prompt: 'Break down.',
    resultOverrides: { is_error: true, result: 'Overloaded' },
  };
  installFakeClaude(sandbox, [USER_TASK_SCRIPT, failingScript]);
  writeUserTask(sandbox);
  writeUserTask(sandbox, { id: 'broken', prompt: failingScript.prompt });
  const { rows } = await sandbox.json('eval', '--tasks', 'own', 'broken', '--runs', '1');
  expect(rows[1]).toMatchObject({ bucket: 'error', delta: null, error: expect.stringContaining('Overloaded') });
  expect(rows[1].treatment).toMatchObject({ runs: 0, passed: 0, not_executed: 2, mean_score: null });
});

test('a task is an error if the hooks deliver no learning', async () => {
  const { sandbox } = await createEvalSandbox({ token_budget: 0 });
  const { rows } = await sandbox.json('eval', '--tasks', 'uplift-error-codes', '--runs', '1');
  expect(rows[0]).toMatchObject({ bucket: 'error', error: expect.stringContaining('delivered no learning') });
});

function installShellClaude(sandbox, script) {
  chmodSync(writeFile(join(sandbox.root, '.local/bin/claude'), `#!/bin/sh\n${script}\n`), 0o755);
}

test('a client that cannot start fails eval-refresh with its stderr, at no cost', async () => {
  const { sandbox } = await createEvalSandbox(GATED_CONFIG);
  installShellClaude(sandbox, 'echo "unknown option --restricted" >&2; exit 1');
  const { stdout, exitCode } = await sandbox.dream('step', 'eval-refresh');
  expect(exitCode).toBe(1);
  expect(stdout).toContain('The first of 4 failed with: unknown option');
  expect(JSON.parse((await sandbox.dream('eval', '--gate')).stdout).code).toBe('harness_broken');
  expect(getSpendSummary(sandbox.context()).today).toBe(0);
});

test('a session times out even if its child process survives, and is charged its maximum cost', async () => {
  const { sandbox } = await createEvalSandbox();
  installShellClaude(sandbox, 'while [ -d "$PWD" ]; do sleep 0.1; done & wait');
  writeUserTask(sandbox);
  const { stderr } = await sandbox.dream('eval', '--tasks', 'own', '--runs', '1', '--timeout-s', '0.1');
  expect(stderr).toContain('timed out after 0.1 seconds');
  expect(getSpendSummary(sandbox.context()).today).toBeGreaterThan(4 * 0.25);
});

test('SIGINT records the eval as interrupted and removes its scratch directory', async () => {
  const { sandbox } = await createEvalSandbox();
  const markerPath = join(sandbox.root, 'started');
  installShellClaude(sandbox, `touch ${markerPath}; exec sleep 600`);
  const subprocess = sandbox.dream('eval');
  await vi.waitUntil(() => existsSync(markerPath), { timeout: 60_000 });
  subprocess.kill('SIGINT');
  expect((await subprocess).exitCode).toBe(130);
  expect(readEvals(sandbox.home).map(({ status }) => status)).toEqual(['interrupted']);
  expect(readdirSync(sandbox.root).filter((name) => name.startsWith('agent-work'))).toEqual([]);
});

test.each([
  [1, 0],
  [2, 1],
])('a pipeline that learns from the noise corpus in %d runs has a noise count of %d', async (noiseRunCount, noise) => {
  const respondWithNoiseLearning = createFakeModel([
    FLAG_RULE,
    { match: 'lentils', content: 'Always put 225 g for the lentils.' },
  ]);
  let remainingCount = noiseRunCount;
  const script = (request) =>
    request.name === 'map' && JSON.stringify(request.input).includes('lentils') && remainingCount-- <= 0
      ? respondToPipelineRequest(request)
      : respondWithNoiseLearning(request);
  const { sandbox } = await createEvalSandbox({}, {}, script);
  const { rows } = await sandbox.json('eval', '--tasks', 'dreamed-flag-steward', '--runs', '1');
  expect(rows[0].dreamed).toEqual({ signal: 1, noise });
  expect(remainingCount).toBe(noiseRunCount - 2);
});

test('a dreamed task whose pipeline fails is an error, not a lack of uplift', async () => {
  const { sandbox, readCalls } = await createEvalSandbox({}, {}, { status: 403 });
  const { rows } = await sandbox.json('eval', '--tasks', 'dreamed-flag-steward');
  expect(rows[0]).toMatchObject({ bucket: 'error', error: expect.stringContaining('denied access') });
  expect(readCalls()).toEqual([]);
});

test('--offline needs no client or key, prints a disclaimer, and never writes to the real home', async () => {
  const sandbox = createSandbox();
  const { stdout } = await sandbox.dream('eval', '--offline');
  expect(stdout).toMatch(/^dreamed-flag-steward +0\/3 pass.*3\/3 pass.*uplift$/m);
  expect(stdout).toContain('says nothing about any model');
  expect((await sandbox.dream('eval', '--offline', '--home', sandbox.home.root)).stderr).toContain('your real home');
  expect(existsSync(sandbox.home.root)).toBe(false);
});

test('dry runs and a disabled eval-refresh step write and send nothing', async () => {
  const { sandbox, readCalls } = await createEvalSandbox(GATED_CONFIG);
  const filesBefore = readDirectoryFiles(sandbox.home.root);
  expect(await sandbox.json('eval', '--dry-run')).toMatchObject({ sessions: 24, cap_usd: 5 });
  expect((await sandbox.json('step', 'eval-refresh', '--dry-run')).notes[0]).toContain('24 agent sessions');
  expect(readDirectoryFiles(sandbox.home.root)).toEqual(filesBefore);
  sandbox.configure({});
  expect((await sandbox.json('step', 'eval-refresh')).reason).toBe('eval_off');
  expect(readCalls()).toEqual([]);
  expect(existsSync(sandbox.home.evals)).toBe(false);
});
