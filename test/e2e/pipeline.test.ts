import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { PIPELINE_STEPS } from '../../lib/pipeline/plan.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';
import { waitUntil } from '../support/wait-until.ts';

const ACTIVE_CONFIG = { optimistic_integration: { enabled: 'active' } };
const readSavedHealth = (sandbox) => JSON.parse(readFileSync(sandbox.home.health, 'utf8'));
const listReasonCodes = ({ reasons }) => reasons.map(({ code }) => code);

async function createSandboxWithRule(script, config = ACTIVE_CONFIG) {
  const sandbox = createSandbox(config);
  createClaudeSession().user('Never commit straight to main.').say('Understood.').save(sandbox);
  return { sandbox, server: (await startModelServer(script)).connect(sandbox) };
}

/** Starts a pipeline and waits until its analyze step blocks on a model request. */
async function startBlockedPipeline(options = {}) {
  const { sandbox, server } = await createSandboxWithRule({ hang: true });
  const subprocess = sandbox.start('dream-daily', [], options);
  await waitUntil(() => server.requests.length > 0);
  return { sandbox, server, subprocess };
}

test('--offline learns in a temporary home and prints the digest, also through a symlink', async () => {
  const sandbox = createSandbox();
  delete sandbox.env.DREAM_NOW;
  const symlinkPath = join(sandbox.root, 'linked daily');
  symlinkSync(getPackagePath('bin/dream-daily'), symlinkPath);
  const { stdout } = await execa(symlinkPath, ['--offline'], { env: sandbox.env, extendEnv: false });
  expect(stdout).toMatch(/# Dreaming digest[^]*Health is \*\*green\*\*[^]*\*\*learned\*\*/);
  expect(existsSync(sandbox.home.root)).toBe(false);
  const home = /Home: (.*)/.exec(stdout)[1];
  expect((await sandbox.json('list', '--all', '--home', home)).length).toBeGreaterThan(2);
  expect(await sandbox.json('doctor', '--home', home)).toMatchObject({ ok: true });
});

test('--offline refuses a home that a live run has written, and --dry-run writes and sends nothing', async () => {
  const { sandbox, server } = await createSandboxWithRule(createFakeModel());
  const originalFiles = readDirectoryFiles(sandbox.root);
  const dryRunResult = await sandbox.night('--dry-run');
  expect(dryRunResult.exitCode).toBe(0);
  expect(dryRunResult.stdout).toEqual(expect.stringMatching(/Never commit straight to main/));
  expect(readDirectoryFiles(sandbox.root)).toEqual(originalFiles);
  expect(server.requests).toEqual([]);

  await sandbox.json('step', 'mine');
  const filesAfterMining = readDirectoryFiles(sandbox.root);
  expect(await sandbox.night('--offline', '--home', sandbox.home.root)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('a live run has used it'),
  });
  expect(readDirectoryFiles(sandbox.root)).toEqual(filesAfterMining);
});

test('--slugs and --force-day select the projects and day of a run, and --if-due skips the next run', async () => {
  const { sandbox } = await createSandboxWithRule(createFakeModel());
  createClaudeSession({ cwd: '/home/dev/blog' }).user('Always write dates in full.').say('OK.').save(sandbox);
  const { run } = JSON.parse((await sandbox.night('--slugs', 'blog', '--force-day', '2027-01-03', '--json')).stdout);
  expect(run.steps.map(({ name }) => name)).toEqual(PIPELINE_STEPS);
  expect(await sandbox.json('list', '--all')).toMatchObject([{ project: 'blog' }]);
  expect(readdirSync(sandbox.home.digests)).toEqual(['2027-01-03.md', '2027-01-03.reconcile.md']);
  expect(readdirSync(sandbox.home.scorecards)).toEqual(['2027-01-03.md']);
  expect((await sandbox.dream('digest')).stdout).toContain('Always write dates in full');
  expect((await sandbox.night('--if-due')).stdout).toBe('No night is due.');
});

test.each([
  ['SIGTERM', (subprocess) => subprocess.kill('SIGTERM'), 'aborted'],
  ['SIGKILL of the launcher', (subprocess) => subprocess.kill('SIGKILL'), 'interrupted'],
  ['SIGKILL of the process group', (subprocess) => process.kill(-subprocess.pid, 'SIGKILL'), 'interrupted'],
])(
  'after %s, status reports the run state and the next run loses or duplicates no learning',
  async (_, sendSignal, state) => {
    const { sandbox, server, subprocess } = await startBlockedPipeline({ detached: true });
    expect(await sandbox.json('status')).toMatchObject({ running: true, last_run: { current_step: 'analyze' } });
    sendSignal(subprocess);
    await subprocess;
    await waitUntil(() => readRuns(sandbox.home).runs[0].state !== 'running');
    const status = await sandbox.json('status');
    expect(status).toMatchObject({ running: false, last_run: { state, current_step: 'analyze' } });
    expect(listReasonCodes(status)).toEqual([`run_${state}`]);

    server.script = createFakeModel();
    expect((await sandbox.night()).exitCode).toBe(0);
    expect(await sandbox.json('list', '--all')).toMatchObject([
      { content: 'Never commit straight to main.', sessions: 1 },
    ]);
    expect(readSavedHealth(sandbox).status).toBe('green');
  },
);

test('the exit trap writes health when the pipeline itself is killed', async () => {
  const { sandbox, subprocess } = await startBlockedPipeline();
  process.kill(readRuns(sandbox.home).runs[0].pid, 'SIGKILL');
  expect((await subprocess).exitCode).toBe(137);
  expect(readSavedHealth(sandbox)).toMatchObject({
    status: 'red',
    running: false,
    reasons: [{ code: 'run_interrupted' }],
  });
});

test('while a pipeline runs, a second pipeline exits with an error and 16 concurrent adds succeed', async () => {
  const { sandbox, subprocess } = await startBlockedPipeline();
  const [concurrentResult] = await Promise.all([
    sandbox.night(),
    ...Array.from({ length: 16 }, (_, index) => sandbox.json('add', `Rule ${index}.`)),
  ]);
  expect(concurrentResult.exitCode).toBe(1);
  expect(concurrentResult.stderr).toEqual(expect.stringMatching(/Another run is already in progress .*process \d+/));
  subprocess.kill();
  expect((await subprocess).exitCode).toBe(143);
  expect((await sandbox.json('list')).length).toBe(16);
  expect((await sandbox.json('doctor')).ok).toBe(true);
});

test('a step that exceeds its timeout fails, and the later steps still run', async () => {
  const { sandbox } = await createSandboxWithRule({ hang: true }, { step_timeout_seconds: 6 });
  expect((await sandbox.night()).exitCode).toBe(1);
  expect(listReasonCodes(readSavedHealth(sandbox))).toContain('step_timeout');
  expect((await sandbox.dream('digest')).stdout).toContain('The analyze step was stopped after 6 seconds');
});

test('an invalid config value fails the run and other commands, naming the key, until it is corrected', async () => {
  const sandbox = createSandbox({ daily_cost_cap_usd: 'ten' });
  expect((await sandbox.night()).exitCode).toBe(1);
  expect(readSavedHealth(sandbox)).toMatchObject({
    status: 'red',
    reasons: [{ code: 'bad_config', message: expect.stringContaining('daily_cost_cap_usd') }],
  });
  expect(await sandbox.dream('list')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('daily_cost_cap_usd'),
  });
  expect((await sandbox.dream('config', 'set', 'optimistic_integration.dwel_hours', '1')).stderr).toContain(
    'optimistic_integration.dwel_hours: unknown key',
  );
  await sandbox.json('config', 'set', 'daily_cost_cap_usd', '3');
  expect(await sandbox.json('config', 'get', 'daily_cost_cap_usd')).toBe(3);
  writeFile(
    sandbox.home.config,
    '\ufeff{\r\n  // mine\r\n  "optimistic_integration": { "enabled": "Active" },\r\n}\r\n',
  );
  await sandbox.json('config', 'set', 'optimistic_integration.dwell_hours', '1');
  await sandbox.json('config', 'unset', 'consolidation.model');
  expect(readFileSync(sandbox.home.config, 'utf8')).toContain('// mine');
  expect(await sandbox.json('config', 'get', 'optimistic_integration.enabled')).toBe('active');
});
