import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa, execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { generateTranscripts } from '../../eval/bench/generate-transcripts.ts';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { PIPELINE_STEPS } from '../../lib/pipeline/plan.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { answerPipelineRequest } from '../support/kill-harness.ts';
import { startModelServer } from '../support/model-server.ts';
import { getTimeAfterDays, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const FIRST_RULE = 'Never push to main.';
const SECOND_RULE = 'Always run the formatter.';

/** Creates a sandbox after one successful nightly run, with `SECOND_RULE` in a transcript that is not yet mined. */
async function createSandboxAfterRun(env = {}) {
  const sandbox = createHookSandbox([], { optimistic_integration: { enabled: 'active', dwell_hours: 0 } });
  Object.assign(sandbox.env, env);
  (await startModelServer(answerPipelineRequest)).connect(sandbox);
  createClaudeSession({ cwd: sandbox.cwd }).user(FIRST_RULE).say('OK.').save(sandbox);
  expect((await sandbox.night()).exitCode).toBe(0);
  createClaudeSession({ cwd: sandbox.cwd, at: getTimeAfterDays(0.5) })
    .user(SECOND_RULE)
    .say('OK.')
    .save(sandbox);
  sandbox.setClock(1);
  const listLearnedContents = () =>
    openStore(sandbox.context())
      .listHeads()
      .map(({ content, uses }) => (uses ? `${content} again` : content));
  return { sandbox, listLearnedContents };
}

test('a full disk gives an actionable error, and the next run loses no data', async () => {
  const { sandbox, listLearnedContents } = await createSandboxAfterRun();
  createClaudeSession({ cwd: sandbox.cwd }).user('Look at the basket page. '.repeat(40)).say('OK.').save(sandbox);
  // A limit on file size makes writes fail after a partial write, as a full disk does.
  const runWithFileSizeLimit = (launcher, ...args) =>
    execa('bash', ['-c', 'ulimit -f 1; exec "$@"', '-', getPackagePath('bin', launcher), ...args], {
      env: sandbox.env,
      extendEnv: false,
      reject: false,
      all: true,
    });
  const originalFiles = readDirectoryFiles(sandbox.home.store);
  for (const result of [
    await runWithFileSizeLimit('dream', 'add', 'By hand.'),
    await runWithFileSizeLimit('dream', 'step', 'mine'),
  ]) {
    expect(result.exitCode).toBe(1);
    expect(result.all).toEqual(expect.stringContaining('Free some disk space'));
  }
  expect(readDirectoryFiles(sandbox.home.store)).toEqual(originalFiles);
  expect((await sandbox.night()).exitCode).toBe(0);
  expect(listLearnedContents()).toEqual([FIRST_RULE, SECOND_RULE]);
  expect((await sandbox.json('doctor')).ok).toBe(true);
});

describe.runIf(process.platform === 'linux')('under an address space limit', () => {
  // Without MALLOC_ARENA_MAX, the address space that glibc reserves grows with the core count.
  const mineWithLimit = (sandbox, limitKilobytes) =>
    execa(
      'bash',
      ['-c', `ulimit -v ${limitKilobytes}; exec "$@"`, '-', getPackagePath('bin/dream'), 'step', 'mine', '--json'],
      {
        env: { ...sandbox.env, MALLOC_ARENA_MAX: '1' },
        extendEnv: false,
        reject: false,
      },
    );

  test('a small history is mined without a worker thread', async () => {
    const sandbox = createHookSandbox([]);
    createClaudeSession({ cwd: sandbox.cwd }).user(FIRST_RULE).say('OK.').save(sandbox);
    const { stdout } = await mineWithLimit(sandbox, 1_200_000);
    expect(JSON.parse(stdout).counts.human_turns).toBe(1);
  });

  test('a large history fails with the cause, and is mined under the limit that the message names', async () => {
    const sandbox = createHookSandbox([]);
    generateTranscripts(sandbox.agents.claudeProjects, { bytes: 70e6, files: 10 });
    const failedOutcome = JSON.parse((await mineWithLimit(sandbox, 1_200_000)).stdout);
    expect(failedOutcome.problems).toMatchObject([
      { code: 'address_space_limit', fix: expect.stringContaining('2097152') },
    ]);
    const successfulOutcome = JSON.parse((await mineWithLimit(sandbox, 2_097_152)).stdout);
    expect(successfulOutcome.counts.human_turns).toBeGreaterThan(0);
  });
});

test('a read-only home rejects writes with an actionable error, and remains readable', async () => {
  const { sandbox, listLearnedContents } = await createSandboxAfterRun();
  // Root bypasses file permissions unless it drops CAP_DAC_OVERRIDE.
  const commandPrefix = process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override'] : ['env'];
  const runUnprivileged = (launcher, ...args) =>
    execa(commandPrefix[0], [...commandPrefix.slice(1), getPackagePath('bin', launcher), ...args], {
      env: sandbox.env,
      extendEnv: false,
      reject: false,
      all: true,
    });
  execaSync('chmod', ['-R', 'a-w', sandbox.home.root]);
  const results = [
    await runUnprivileged('dream-daily'),
    await runUnprivileged('dream', 'add', 'By hand.'),
    await runUnprivileged('dream', 'doctor'),
  ];
  const listResult = await runUnprivileged('dream', 'list');
  execaSync('chmod', ['-R', 'u+w', sandbox.home.root]);
  for (const { exitCode, all } of results) {
    expect(exitCode).toBe(1);
    expect(all).toMatch(/permission denied.*\.dreaming[^]*Give your user access/);
  }
  expect(listResult.stdout).toContain(FIRST_RULE);
  expect((await sandbox.night()).exitCode).toBe(0);
  expect(listLearnedContents()).toEqual([FIRST_RULE, SECOND_RULE]);
});

test('a clock that was set back is reported, and no learning is lost or duplicated', async () => {
  const { sandbox, listLearnedContents } = await createSandboxAfterRun();
  sandbox.setClock(-400);
  const result = await sandbox.night('--if-due');
  expect(result.exitCode).toBe(0);
  expect(result.stdout).toEqual(expect.stringContaining('clock_set_back'));
  expect(listLearnedContents()).toEqual([FIRST_RULE, SECOND_RULE]);
  sandbox.setClock(2);
  expect((await sandbox.night()).stdout).toEqual(expect.not.stringContaining('clock_set_back'));
  expect(listLearnedContents()).toEqual([FIRST_RULE, SECOND_RULE]);
});

test('the runs before and after a daylight saving transition are both due, and both write a digest', async () => {
  const { sandbox, listLearnedContents } = await createSandboxAfterRun({ TZ: 'Europe/Berlin' });
  for (const time of ['2027-03-27T03:30:00+01:00', '2027-03-28T03:30:00+02:00']) {
    sandbox.env.DREAM_NOW = time;
    expect((await sandbox.night('--if-due')).stdout).toContain('Health is');
  }
  expect(Object.keys(readDirectoryFiles(sandbox.home.digests)).filter((name) => /03-\d\d\.md/.test(name))).toEqual([
    '2027-03-27.md',
    '2027-03-28.md',
  ]);
  expect(listLearnedContents()).toEqual([FIRST_RULE, SECOND_RULE]);
});

test('each corrupt state file is rebuilt or reported by path, and deleting it loses or duplicates no learning', async () => {
  const { sandbox, listLearnedContents } = await createSandboxAfterRun();
  await sandbox.startSession();
  const templateDirectory = join(sandbox.root, 'template');
  cpSync(sandbox.home.root, templateDirectory, { recursive: true });
  const runStepsAndListErrors = async () => {
    const outcomes = [];
    for (const name of PIPELINE_STEPS) outcomes.push(await runStep(name, sandbox.stepContext()));
    return outcomes.filter(({ status }) => status === 'failed').map(({ problems }) => problems[0].message);
  };
  const relativePaths = Object.keys(readDirectoryFiles(templateDirectory)).filter(
    (name) => /^(state|evidence|injection-log)\//.test(name) && !name.endsWith('.lock'),
  );
  expect(relativePaths.length).toBeGreaterThan(10);
  for (const relativePath of relativePaths) {
    rmSync(sandbox.home.root, { recursive: true });
    cpSync(templateDirectory, sandbox.home.root, { recursive: true });
    const path = writeFile(join(sandbox.home.root, relativePath), '{"half":\0\0\n[\n');
    const messages = await runStepsAndListErrors();
    expect(
      messages.filter((message) => !message.includes(path)),
      relativePath,
    ).toEqual([]);
    if (messages.length > 0) rmSync(path);
    expect(await runStepsAndListErrors(), relativePath).toEqual([]);
    expect(listLearnedContents(), relativePath).toEqual([FIRST_RULE, SECOND_RULE]);
  }
});
