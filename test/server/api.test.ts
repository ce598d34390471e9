import { once } from 'node:events';
import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { installHooks } from '../../lib/install/hooks.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { createContent, createTestProposal, seedLearnings } from '../support/builders.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { createSandbox, readDirectoryFiles } from '../support/sandbox.ts';
import { startReviewServer } from '../support/review-server.ts';

const listContents = ({ items }) => items.map(({ content }) => content);

test('learnings are searched, filtered and paginated, and reflect a change made by a command', async () => {
  const sandbox = createSandbox();
  const [pnpm] = seedLearnings(sandbox.context(), [
    'Use pnpm.',
    { content: 'Pin uv.', project: 'blog', type: 'tool' },
    'Squash.',
  ]);
  const { getJson } = await startReviewServer(sandbox);

  expect(await getJson('/learnings?limit=1&offset=1')).toMatchObject({
    total: 3,
    items: [{ content: 'Pin uv.' }],
    projects: { shop: 2, blog: 1 },
  });
  expect(listContents(await getJson('/learnings?q=PNPM'))).toEqual(['Use pnpm.']);
  expect(listContents(await getJson('/learnings?project=shop'))).toEqual(['Squash.', 'Use pnpm.']);
  expect(listContents(await getJson('/learnings?type=tool'))).toEqual(['Pin uv.']);
  await sandbox.json('veto', pnpm.id);
  expect((await getJson('/learnings')).total).toBe(2);
  expect(listContents(await getJson('/learnings?state=undone'))).toEqual(['Use pnpm.']);
});

test('the status has the five most recent automatic changes, and /changes has all', async () => {
  const sandbox = createIntegrationSandbox();
  await sandbox.integrateDrafts(
    ...Array.from({ length: 6 }, (_, index) => ({ lesson: createContent(`Rule number ${index}`) })),
  );
  const { getJson } = await startReviewServer(sandbox);
  const { items } = await getJson('/changes');
  expect(items).toHaveLength(6);
  expect((await getJson('/status')).recent).toEqual(items.slice(0, 5));
});

test('an invalid request reports the cause and changes nothing', async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), ['Use pnpm.']);
  const { callApi, getJson } = await startReviewServer(sandbox);
  const { revision } = await getJson('/settings');
  const before = readDirectoryFiles(sandbox.home.store);
  const cases = [
    ['GET /learnings?limit=0', undefined, 400, 'limit'],
    ['GET /learnings/ffff', undefined, 404, 'ffff'],
    ['GET /nothing', undefined, 404, '/api/nothing'],
    [`PATCH /learnings/${id}`, { color: 'red' }, 400, 'color'],
    [`PATCH /learnings/${id}`, { content: 'x'.repeat(2001) }, 400, 'got 2001'],
    [`PATCH /learnings/${id}`, { guard: true }, 400, 'needs a trigger'],
    [`POST /learnings/${id}/restore`, undefined, 409, 'not retired'],
    ['PATCH /settings', { values: { daily_cost_cap_usd: 1 } }, 400, 'revision'],
    [
      'PATCH /settings',
      { revision, values: { map_model: 'claude-haiku-5-5', daily_cost_cap_usd: -1 } },
      400,
      'daily_cost_cap_usd',
    ],
    ['PATCH /settings', { revision, values: { claude_path: 'other' } }, 400, 'claude_path'],
    [`PATCH /learnings/${id}`, { content: 'x'.repeat(1_100_000) }, 413, '1 MB'],
  ];
  for (const [route, body, status, expectedMessage] of cases) {
    const error = { message: expect.stringContaining(expectedMessage), fix: expect.any(String) };
    expect(await callApi(route, body), route).toMatchObject({ status, body: { error } });
  }
  expect(readDirectoryFiles(sandbox.home.store)).toEqual(before);
  expect((await getJson('/settings')).revision).toBe(revision);
});

test('a stale save gets 409, and null resets a setting to its default', async () => {
  const sandbox = createSandbox({ daily_cost_cap_usd: 3, scopes: ['shop'] });
  const { callApi, getJson } = await startReviewServer(sandbox);
  const { revision } = await getJson('/settings');
  const values = { daily_cost_cap_usd: null, 'optimistic_integration.enabled': 'shadow' };

  expect((await callApi('PATCH /settings', { revision, values })).body.values.daily_cost_cap_usd).toBe(10);
  expect(await callApi('PATCH /settings', { revision, values: { daily_cost_cap_usd: 1 } })).toMatchObject({
    status: 409,
    body: { error: { code: 'stale_revision' } },
  });
  expect(JSON.parse(readFileSync(sandbox.home.config, 'utf8'))).toEqual({
    scopes: ['shop'],
    optimistic_integration: { enabled: 'shadow' },
  });
});

test("the guard's hook follows both a learning's guard and the setting", async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), [
    { content: 'Use pnpm.', trigger: { kind: 'command_prefix', value: 'npm' } },
  ]);
  const settingsPath = installHooks(sandbox.context(), 'claude');
  const hasGuardHook = () => readFileSync(settingsPath, 'utf8').includes('PreToolUse');
  const { callApi, getJson } = await startReviewServer(sandbox);

  await callApi(`PATCH /learnings/${id}`, { guard: true });
  expect(hasGuardHook()).toBe(true);
  await callApi(`POST /learnings/${id}/veto`);
  expect(hasGuardHook()).toBe(false);
  await callApi('PATCH /settings', { revision: (await getJson('/settings')).revision, values: { guard: true } });
  expect(hasGuardHook()).toBe(true);
});

test('a proposal shows the original content of its target, and is blocked once the target is edited', async () => {
  const sandbox = createSandbox();
  const [original] = seedLearnings(sandbox.context(), ['Use pnpm 9.']);
  const proposal = createTestProposal({
    kind: 'supersede',
    targets: [toProposalTarget(original)],
    lesson: createContent('Use pnpm 10.'),
  });
  saveProposals(sandbox.home, [proposal]);
  const { callApi, getJson } = await startReviewServer(sandbox);
  await callApi(`PATCH /learnings/${original.id}`, { content: 'Use bun.' });

  expect((await getJson('/proposals')).items).toMatchObject([
    { before: [{ content: 'Use pnpm 9.' }], obstacle: expect.stringContaining('edited') },
  ]);
  expect((await callApi(`POST /proposals/${proposal.id}/apply`)).status).toBe(409);
  await callApi(`POST /proposals/${proposal.id}/reject`, { reason: 'Outdated' });
  expect((await getJson('/proposals')).total).toBe(0);
  expect((await getJson('/proposals?status=decided')).items).toMatchObject([{ status: 'rejected' }]);
});

test('a corrupt journal causes red health and an error, never an empty list', async () => {
  const sandbox = createSandbox();
  seedLearnings(sandbox.context(), ['Use pnpm.']);
  const { callApi, getJson } = await startReviewServer(sandbox);
  expect((await getJson('/learnings')).total).toBe(1);
  appendFileSync(join(sandbox.home.store, readdirSync(sandbox.home.store)[0]), 'not json\n');

  expect(await callApi('GET /learnings')).toMatchObject({ status: 500, body: { error: { code: 'corrupt_journal' } } });
  expect((await getJson('/status')).status).toBe('red');
});

test('a request without Content-Length succeeds, as `curl -X POST` sends it', async () => {
  const sandbox = createSandbox();
  const [{ id }] = seedLearnings(sandbox.context(), ['Use pnpm.']);
  const { origin, token, getJson } = await startReviewServer(sandbox);
  const clientRequest = request(`${origin}/api/learnings/${id}/veto?token=${token}`, { method: 'POST' });
  clientRequest.removeHeader('content-length');
  clientRequest.removeHeader('transfer-encoding');
  const [response] = await once(clientRequest.end(), 'response');

  expect(response.resume().statusCode).toBe(200);
  expect((await getJson('/learnings')).total).toBe(0);
});
