import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { countSessions } from '../../lib/domain/quote.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { readProposals } from '../../lib/proposals/storage.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { getTimeAfterDays, createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const PNPM_RULE = { match: /pnpm/, content: 'Use pnpm, not npm.' };
const ACTIVE_CONFIG = { optimistic_integration: { enabled: 'active' } };
const readHealth = (sandbox) => JSON.parse(readDirectoryFiles(sandbox.home.state)['health.json']);
const listLearnings = (sandbox) => openStore(sandbox.context()).listHeads();

test.each([9, 6])(
  'a rule stated on Monday (confidence %i) and Friday is one learning with two sessions',
  async (confidence) => {
    const sandbox = createSandbox(ACTIVE_CONFIG);
    const server = (await startModelServer(createFakeModel([{ ...PNPM_RULE, confidence }]))).connect(sandbox);
    createClaudeSession({ id: 'monday' }).user('we use pnpm here').save(sandbox);
    await sandbox.night();
    expect(listLearnings(sandbox)).toHaveLength(confidence >= 7 ? 1 : 0);
    sandbox.setClock(4);
    server.script = createFakeModel([PNPM_RULE]);
    createClaudeSession({ id: 'friday', at: getTimeAfterDays(3.5) })
      .user('again: pnpm, not npm')
      .save(sandbox);
    expect((await sandbox.night()).exitCode).toBe(0);
    const learnings = listLearnings(sandbox);
    expect(learnings).toMatchObject([{ content: PNPM_RULE.content }]);
    expect(countSessions(learnings[0].evidence)).toBe(2);
  },
);

test('each API failure is reported with its code, and evidence is retained after its transcript is deleted', async () => {
  const sandbox = createSandbox({ ...ACTIVE_CONFIG, model_retries: 0, model_timeout_seconds: 3 });
  const server = (await startModelServer()).connect(sandbox);
  const transcriptPath = createClaudeSession().user('we use pnpm here').save(sandbox);
  const outages = {
    api_overloaded: { status: 529 },
    api_key_rejected: { status: 401 },
    api_timeout: { hang: true },
    api_bad_reply: { raw: '<html>Welcome to the hotel network' },
    model_refused: { stop_reason: 'refusal' },
    model_truncated: { text: '{"candid', stop_reason: 'max_tokens' },
  };
  for (const [day, [code, response]] of Object.entries(outages).entries()) {
    sandbox.setClock(day);
    server.script = response;
    expect((await sandbox.night()).exitCode).toBe(1);
    const { steps } = readRuns(sandbox.home).runs.findLast(({ kind }) => kind === 'night');
    expect(steps.filter(({ status }) => status === 'failed').map(({ name }) => name)).toEqual(['analyze']);
    expect(steps.at(-1).name).toBe('retention');
    expect(readHealth(sandbox).status).toBe('red');
    expect(readHealth(sandbox).reasons).toContainEqual(
      expect.objectContaining({ code, fix: expect.stringMatching(/\w/) }),
    );
    rmSync(transcriptPath, { force: true });
  }
  sandbox.setClock(6);
  createClaudeSession({ at: getTimeAfterDays(5.5) })
    .user('make the button blue')
    .save(sandbox);
  server.script = createFakeModel([PNPM_RULE]);
  expect((await sandbox.night()).exitCode).toBe(0);
  expect(readHealth(sandbox).status).toBe('green');
  expect(listLearnings(sandbox).map(({ content }) => content)).toEqual([PNPM_RULE.content]);
});

test('SIGKILL during reduce loses no data, and only the reduce request is repeated', async () => {
  const sandbox = createSandbox();
  const server = (await startModelServer()).connect(sandbox);
  createClaudeSession().user('we use pnpm here').save(sandbox);
  await sandbox.dream('step', 'mine');
  const subprocess = sandbox.dream('step', 'analyze');
  server.script = (request) => {
    if (request.name === 'map') return createFakeModel([PNPM_RULE])(request);
    subprocess.kill('SIGKILL');
    return { hang: true };
  };
  expect((await subprocess).signal).toBe('SIGKILL');
  server.script = createFakeModel([PNPM_RULE]);
  await sandbox.dream('step', 'analyze');
  expect(server.requests.map(({ name }) => name)).toEqual(['map', 'reduce', 'reduce']);
  expect(readProposals(sandbox.home)).toHaveLength(1);
});

test('without an API key, health is green, evidence remains queued, and the local producer creates a proposal', async () => {
  const sandbox = createSandbox();
  for (const id of ['one', 'two']) {
    const session = createClaudeSession({ id }).user(`please fix test ${id}`);
    session.fail('pytest tests', 'bash: pytest: command not found', 127).bash('uv run pytest tests').save(sandbox);
  }
  expect((await sandbox.night()).exitCode).toBe(0);
  expect(readHealth(sandbox)).toMatchObject({ status: 'green', reasons: [] });
  expect(readQueue(sandbox.home).filter(({ own_words }) => own_words)).toHaveLength(2);
  expect(readProposals(sandbox.home)).toMatchObject([{ producer: 'local', lesson: { trigger: {}, mistake: {} } }]);
});

test('--dry-run prints the request content and estimated cost without an API key, and writes no files', async () => {
  const sandbox = createSandbox();
  createClaudeSession().user('use pnpm, and DB_PASSWORD=hunter2hunter2').save(sandbox);
  const { stdout, exitCode } = await sandbox.night('--dry-run');
  expect(exitCode).toBe(0);
  expect(existsSync(sandbox.home.root)).toBe(false);
  expect(stdout).toMatch(/use pnpm, and DB_PASSWORD=\[REDACTED[\s\S]*about \$0\.\d+/);
});

test.each([0, 4000])(
  '--offline has green health and the same learnings with the clock advanced by %i days',
  async (days) => {
    const sandbox = createSandbox();
    sandbox.setClock(days);
    expect((await sandbox.night('--offline', '--home', sandbox.home.root)).exitCode).toBe(0);
    expect(readHealth(sandbox).status).toBe('green');
    const summaries = listLearnings(sandbox).map(
      ({ project, source, evidence }) => `${project} ${source} ${countSessions(evidence)}`,
    );
    expect(summaries.sort()).toEqual([
      'billing observed 2',
      'billing user-stated 1',
      'storefront user-stated 1',
      'storefront user-stated 1',
      'storefront user-stated 2',
    ]);
  },
);

test('the scorer counts the sent evidence and, with --real, the resulting learnings', async () => {
  const sandbox = createSandbox();
  const server = (await startModelServer(createFakeModel([PNPM_RULE]))).connect(sandbox);
  const session = createClaudeSession({ id: 's' }).user('we use pnpm here').user('make the button blue');
  session.save({ agents: { claudeProjects: join(sandbox.root, 'claude', 'shop', 'projects') } });
  const expectedLearnings = [
    { id: 'pnpm', lesson: 'Use pnpm.', clear: true, uuids: [session.rows[0].uuid] },
    { id: 'absent', lesson: 'Tag releases.', clear: true, uuids: ['no-such-turn'] },
  ];
  writeFile(join(sandbox.root, 'lessons.json'), JSON.stringify({ shop: expectedLearnings }));
  const runScorer = async (...flags) => {
    const args = ['--import', 'tsx', 'eval/score-lessons.ts', sandbox.root, ...flags];
    return JSON.parse(
      (await execa(process.execPath, args, { cwd: getPackagePath(), env: sandbox.env, extendEnv: false })).stdout,
    ).shop;
  };
  expect(await runScorer()).toMatchObject({
    sent_once: 1,
    not_sent: ['no-such-turn'],
    requests: 2,
    second_run_requests: 0,
  });
  expect(server.requests).toEqual([]);
  expect(await runScorer('--real')).toMatchObject({
    learned: 1,
    lessons: [{ learned_as: [PNPM_RULE.content] }, { learned_as: [] }],
  });
});
