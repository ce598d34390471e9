import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { previewPipeline } from '../../lib/pipeline/run-single-step.ts';
import { resolvePipelineOptions } from '../../lib/pipeline/options.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { requireEvalCredentials, resolveDestination } from '../../lib/model/destination.ts';
import { getModelStatus } from '../../lib/model/status.ts';
import { runDoctorChecks } from '../../lib/health/doctor.ts';
import { installSchedule, removeSchedule } from '../../lib/install/schedule/install.ts';
import { recommendChoices } from '../../lib/install/choices.ts';
import { installIntegrations } from '../../lib/install/install.ts';
import { writeLauncher } from '../../lib/base/launchers.ts';
import { seedLearnings } from '../support/builders.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { installFakeSchedulers } from '../support/schedulers.ts';
import { createClaudeSession } from '../support/transcripts.ts';

function runSetup(sandbox, useKey?) {
  installIntegrations(sandbox.context(), recommendChoices(sandbox.context(), useKey));
}

async function mineAndAnalyzeSession(sandbox) {
  createClaudeSession().user('Always use pnpm in this repository, never npm.').save(sandbox);
  await runStep('mine', sandbox.stepContext());
  return runStep('analyze', sandbox.stepContext());
}

describe('a refusal', () => {
  test('overrides a stored and an exported key, persists across another setup, and raises no problem', async () => {
    const sandbox = createSandbox();
    const server = (await startModelServer()).connect(sandbox);
    runSetup(sandbox);
    runSetup(sandbox, false);
    runSetup(sandbox);
    expect(await mineAndAnalyzeSession(sandbox)).toMatchObject({ status: 'ok', problems: [] });
    expect(server.requests).toEqual([]);
    expect(() => requireEvalCredentials(sandbox.context())).toThrow(/You chose to use no API key/);
    expect(runDoctorChecks(sandbox.context()).flatMap(({ faults }) => faults)).toEqual([]);
    expect((await sandbox.dream('status')).stdout).toMatch(/Model +nothing is sent\. You chose/);
  });

  test('is withdrawn by --key, which uses the stored key and base URL again', async () => {
    const sandbox = createSandbox();
    const server = (await startModelServer()).connect(sandbox);
    runSetup(sandbox);
    runSetup(sandbox, false);
    Object.assign(sandbox.env, { ANTHROPIC_API_KEY: '', ANTHROPIC_BASE_URL: 'http://127.0.0.1:1' });
    runSetup(sandbox, true);
    await mineAndAnalyzeSession(sandbox);
    expect(server.requests[0].name).toBe('map');
  });

  test('retains the claude backend, and withholds the key from the client and the eval', () => {
    const sandbox = createSandbox({ model_backend: 'claude', claude_path: process.execPath });
    sandbox.env.ANTHROPIC_API_KEY = 'dummy-key';
    expect(resolveDestination(sandbox.context()).env.ANTHROPIC_API_KEY).toBe('dummy-key');
    runSetup(sandbox, false);
    expect(resolveDestination(sandbox.context()).env.ANTHROPIC_API_KEY).toBeUndefined();
    expect(() => requireEvalCredentials(sandbox.context())).toThrow(/You chose to use no API key/);
  });
});

test('a missing key is a problem for a user who chose the API', async () => {
  const { problems } = await mineAndAnalyzeSession(createSandbox({ model_backend: 'api' }));
  expect(problems).toMatchObject([{ code: 'no_api_key', severity: 'yellow' }]);
});

test("the stored base URL receives neither the shell's key nor its custom headers", async () => {
  const sandbox = createSandbox();
  const server = await startModelServer();
  writeFile(sandbox.home.env, `ANTHROPIC_API_KEY=file-key\nANTHROPIC_BASE_URL=${server.url}\n`);
  Object.assign(sandbox.env, { ANTHROPIC_API_KEY: 'shell-key', ANTHROPIC_CUSTOM_HEADERS: 'X-Token: shell-token' });
  createClaudeSession().user('Always use pnpm in this repository, never npm.').save(sandbox);
  await runStep('mine', sandbox.stepContext());
  await sandbox.json('step', 'analyze');
  const headers = JSON.stringify(server.requests.map((request) => request.headers));
  expect(headers).toContain('file-key');
  expect(headers).not.toContain('shell-');
});

describe('a launcher of version 0.1', () => {
  const LAUNCHER_URL = 'http://127.0.0.1:2';

  function createUpgradedHome(envFileText) {
    const sandbox = installFakeSchedulers(createSandbox(), ['crontab']);
    writeLauncher(sandbox.home, 'dream-daily', [`export ANTHROPIC_BASE_URL=${LAUNCHER_URL}`]);
    writeFile(sandbox.home.env, envFileText);
    return sandbox;
  }

  test('does not override the base URL in .env', () => {
    const sandbox = createUpgradedHome('ANTHROPIC_API_KEY=file-key\nANTHROPIC_BASE_URL=http://127.0.0.1:3\n');
    expect(getModelStatus(sandbox.context())).toMatchObject({ base_url: 'http://127.0.0.1:3', scheduled: null });
  });

  test('supplies the base URL of the stored key, and of no other', () => {
    const sandbox = createUpgradedHome('ANTHROPIC_API_KEY=file-key\n');
    expect(getModelStatus(sandbox.context())).toMatchObject({ base_url: LAUNCHER_URL, scheduled: null });
    Object.assign(sandbox.env, { ANTHROPIC_API_KEY: 'shell-key', ANTHROPIC_BASE_URL: LAUNCHER_URL });
    expect(resolveDestination(sandbox.context()).key).toBe('file-key');
  });

  test.each([
    ['replaced', (context) => installSchedule(context, { scheduler: 'cron' })],
    ['removed', removeSchedule],
  ])('saves that base URL to .env when it is %s', async (_, changeSchedule) => {
    const sandbox = createUpgradedHome('ANTHROPIC_API_KEY=file-key\n');
    await changeSchedule(sandbox.context());
    expect(readFileSync(sandbox.home.env, 'utf8')).toContain(`ANTHROPIC_BASE_URL=${LAUNCHER_URL}\n`);
  });
});

test('status omits the password in a base URL, and reports that a scheduled run lacks the exported key', () => {
  const sandbox = createSandbox();
  Object.assign(sandbox.env, { ANTHROPIC_API_KEY: 'dummy-key', ANTHROPIC_BASE_URL: 'http://me:hunter2@127.0.0.1:1' });
  writeLauncher(sandbox.home, 'dream-daily');
  const status = getModelStatus(sandbox.context());
  expect(status).toMatchObject({ base_url: 'http://127.0.0.1:1', scheduled: { reason: 'no_api_key' } });
  expect(JSON.stringify(status)).not.toMatch(/hunter2|dummy-key/);
});

test('a dry run prints the review request that unmined sessions will trigger', async () => {
  const sandbox = createSandbox();
  const server = (await startModelServer({ answer: { changes: [], summary: '' } })).connect(sandbox);
  seedLearnings(sandbox.context(), [{ content: 'Release on Tuesdays only.' }]);
  for (const id of ['a', 'b', 'c', 'd', 'e'])
    createClaudeSession({ id }).user(`Rename the function ${id}.`).save(sandbox);
  const filesBefore = readDirectoryFiles(sandbox.root);
  const { model, steps } = await previewPipeline(resolvePipelineOptions(sandbox.env, { dryRun: true }), () => {});
  expect(readDirectoryFiles(sandbox.root)).toEqual(filesBefore);
  expect(server.requests).toEqual([]);
  expect(model.base_url).toBe(server.url);

  for (const name of ['mine', 'consolidate']) await runStep(name, sandbox.stepContext());
  const { notes } = steps.find(({ name }) => name === 'consolidate');
  expect(notes.at(-1)).toContain(JSON.stringify(server.requests[0].input));
});

test('setup turns on learning between nights and says what it sends, and keeps a refusal', async () => {
  const sandbox = createSandbox();
  const setUp = (...args) => sandbox.dream('setup', '--yes', '--no-schedule', ...args);
  const { stdout } = await setUp();
  expect(sandbox.context().config.learn_between_nights).toBe(true);
  expect(stdout).toContain('when a session ends');
  expect(stdout).toContain('live as soon as it ends, and the rest 24 hours later');
  await setUp('--no-learn-between-nights');
  await setUp();
  expect(sandbox.context().config.learn_between_nights).toBe(false);
});

test('--subscription needs the claude program, and withholds an exported key from it', async () => {
  const sandbox = createSandbox({ claude_path: '/missing/claude' });
  sandbox.env.ANTHROPIC_API_KEY = 'dummy-key';
  const args = ['setup', '--yes', '--no-schedule', '--subscription'];
  expect((await sandbox.dream(...args)).exitCode).toBe(1);
  sandbox.configure({ claude_path: '/bin/true' });
  expect(await sandbox.json(...args)).toMatchObject({ key: 'none' });
  expect(sandbox.context().config).toMatchObject({ model_backend: 'claude', claude_use_api_key: false });
});
