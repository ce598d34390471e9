import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { toJsonl } from '../../lib/base/jsonl.ts';
import { readActivity } from '../../lib/evidence/activity.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { getCurrentHealth } from '../../lib/health/state.ts';
import { getSpendSummary } from '../../lib/model/spend.ts';
import { runLearn, serveLearnRequests } from '../../lib/pipeline/learn.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { listLearnRequestPaths, saveLearnRequest } from '../../lib/runs/learn-requests.ts';
import { acquireRunLock, readRuns } from '../../lib/runs/storage.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { startModelServer } from '../support/model-server.ts';
import { readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';
import { waitUntil } from '../support/wait-until.ts';

const RULE = 'No, use pnpm, not npm.';
const CONFIG = { learn_between_nights: true, optimistic_integration: { enabled: 'active', dwell_hours: 0 } };

async function createLearnSandbox(config = {}, script = createFakeModel()) {
  const sandbox = createHookSandbox([], { ...CONFIG, ...config });
  const server = (await startModelServer(script)).connect(sandbox);
  const listRuns = () => readRuns(sandbox.home).runs;
  return {
    sandbox,
    server,
    listRuns,
    createSession: (id) => createClaudeSession({ id, cwd: sandbox.cwd }),
    /** Handles one request in this process. */
    learn: async (session, transcriptPath, isSessionEnd = false) => {
      saveLearnRequest(sandbox.home, { session, transcriptPath, isSessionEnd });
      await serveLearnRequests(sandbox.context(), () => {});
    },
    waitUntilIdle: () =>
      waitUntil(() => listLearnRequestPaths(sandbox.home).length === 0 && listRuns().at(-1)?.state === 'completed'),
  };
}

test('a correction reaches an open session and the next one, and is announced once with its veto', async () => {
  const { sandbox, createSession, waitUntilIdle } = await createLearnSandbox();
  await sandbox.startSession({ session_id: 'open' });
  const path = createSession('s1').user(RULE).say('OK.').save(sandbox);
  expect((await sandbox.endTurn(path)).stdout).toBe('');
  await waitUntilIdle();

  const [{ id }] = await sandbox.json('list');
  const response = await sandbox.submitPrompt('Rename the basket page.', { session_id: 'open' });
  expect(response.context).toContain(RULE);
  expect(response.message).toBe(`Dreaming learned: "${RULE}" To undo: \`dream veto ${id}\``);
  expect((await sandbox.submitPrompt('And the header.', { session_id: 'open' })).stdout).toBe('');
  expect((await sandbox.startSession({ session_id: 'next' })).context).toContain(RULE);
});

test.each([
  ['learn_between_nights is off', { learn_between_nights: false }, {}],
  ['Dreaming itself runs the agent', {}, { DREAMING_INTERNAL: '1' }],
])('the hook starts nothing when %s', async (_, config, env) => {
  const { sandbox, createSession } = await createLearnSandbox(config);
  Object.assign(sandbox.env, env);
  const path = createSession('s1').user(RULE).say('OK.').save(sandbox);
  const files = readDirectoryFiles(sandbox.home.root);
  await sandbox.endSession(path);
  expect(readDirectoryFiles(sandbox.home.root)).toEqual(files);
});

test('ordinary turns wait for the end of their session, and are sent once', async () => {
  const { sandbox, server, createSession, learn } = await createLearnSandbox();
  const session = createSession('s1').user('Rename the basket page.').say('Done.');
  await learn('s1', session.save(sandbox));
  const path = session.user('Now the header.').say('Done.').save(sandbox);
  await learn('s1', path);
  expect(server.requests).toEqual([]);
  await learn('s1', path, true);
  await sandbox.night();
  const sentTexts = server.requests.flatMap(({ input }) => input.evidence ?? []).map(({ text }) => text);
  expect(sentTexts).toEqual(['Rename the basket page.', 'Now the header.']);
  expect(readFileSync(`${sandbox.home.evidence}/queue.jsonl`, 'utf8')).toBe('');
});

test('a request reads only its own transcript, and no excluded project', async () => {
  const { sandbox, server, createSession, learn } = await createLearnSandbox({ exclude_projects: ['diary'] });
  await runStep('mine', sandbox.stepContext());
  createSession('other').user('Never touch the footer.').say('OK.').save(sandbox);
  await learn(
    's1',
    createClaudeSession({ id: 's1', cwd: '/home/dev/diary' }).user(RULE).say('OK.').save(sandbox),
    true,
  );
  expect(server.requests).toEqual([]);
  expect(readQueue(sandbox.home)).toEqual([]);
});

test('a fork doubles no activity, and the next night still finds errors across sessions', async () => {
  const { sandbox, createSession, learn } = await createLearnSandbox({ model_backend: 'none' });
  const createFailingSession = (id) =>
    createSession(id).user(`Deploy ${id}.`).fail('deployctl push', 'Error: region is not configured');
  const original = createFailingSession('s1');
  const path = original.save(sandbox);
  await learn('s1', path);
  const forkRows = original.rows.map((row) => ({ ...row, sessionId: 'fork' }));
  await learn('fork', writeFile(path.replace('s1.jsonl', 'fork.jsonl'), toJsonl(forkRows)));
  expect([...readActivity(sandbox.home)]).toHaveLength(2);

  await learn('s2', createFailingSession('s2').save(sandbox));
  await runStep('mine', sandbox.stepContext());
  expect(readQueue(sandbox.home).filter(({ kind }) => kind === 'friction')).toHaveLength(1);
});

test('a request that finds the run lock held is handled once it is released', async () => {
  const { sandbox, createSession, learn } = await createLearnSandbox();
  const lock = await acquireRunLock(sandbox.home);
  const first = learn('s1', createSession('s1').user(RULE).say('OK.').save(sandbox));
  await sandbox.endTurn(createSession('s2').user('Never squash a release commit.').say('OK.').save(sandbox));
  lock.release();
  await first;
  await waitUntil(() => listLearnRequestPaths(sandbox.home).length === 0);
  expect(await sandbox.json('list')).toHaveLength(2);
});

test('after an outage the model is left alone for a while, and health names the cause', async () => {
  const { sandbox, server, createSession, learn } = await createLearnSandbox({ model_retries: 0 }, { status: 401 });
  const session = createSession('s1').user(RULE).say('OK.');
  await learn('s1', session.save(sandbox));
  expect(getCurrentHealth(sandbox.context()).reasons).toContainEqual(
    expect.objectContaining({ code: 'learn_failed', severity: 'yellow' }),
  );
  const requestCount = server.requests.length;
  await learn('s1', session.user('Never squash a release commit.').say('OK.').save(sandbox));
  expect(server.requests).toHaveLength(requestCount);

  server.script = createFakeModel();
  await runLearn(sandbox.context(), () => {});
  expect(await sandbox.json('list')).toHaveLength(2);
});

test('twenty sessions that end at once, beside a night and a kill, lose and double nothing', async () => {
  const cap = 2;
  const { sandbox, server, listRuns, createSession, waitUntilIdle } = await createLearnSandbox(
    { daily_cost_cap_usd: cap, consolidation: { enabled: false } },
    { hang: true },
  );
  const projects = Array.from({ length: 20 }, (_, index) => `project${index}`);
  const endSession = (id) => {
    const session = createClaudeSession({ id, cwd: `/home/dev/${id}` }).user(`No, use ${id}tool, not npm.`);
    return sandbox.endSession(session.say('OK.').save(sandbox), { session_id: id });
  };
  await sandbox.endSession(createSession('first').user(RULE).say('OK.').save(sandbox), { session_id: 'first' });
  await waitUntil(() => server.requests.length > 0);
  const night = sandbox.night();
  await Promise.all(projects.map(endSession));
  server.script = createFakeModel();
  process.kill(listRuns()[0].pid, 'SIGKILL');
  const { exitCode, stderr, stdout } = await night;
  expect(exitCode, stderr + stdout).toBe(0);
  await waitUntilIdle();

  const learnings = await sandbox.json('list');
  expect(learnings.map(({ project }) => project).sort()).toEqual([...projects, 'shop'].sort());
  expect(learnings.filter(({ uses, sessions }) => uses > 0 || sessions > 1)).toEqual([]);
  expect(getSpendSummary(sandbox.context()).today).toBeLessThanOrEqual(cap);
  expect(listRuns().length).toBeLessThan(10);
});
