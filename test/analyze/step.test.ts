import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { executeStep } from '../../lib/pipeline/steps/analyze.ts';
import { countSessions } from '../../lib/domain/quote.ts';
import { getSpendSummary } from '../../lib/model/spend.ts';
import { countCandidates, forgetCandidates } from '../../lib/evidence/candidates.ts';
import { recordNegativeDecision } from '../../lib/proposals/decisions.ts';
import { enqueueEvidence, readQueue } from '../../lib/evidence/queue.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { openProjectRegistry } from '../../lib/projects/registry.ts';
import { filterPending, readProposals } from '../../lib/proposals/storage.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { createQuote, seedLearnings } from '../support/builders.ts';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const PNPM_RULE = { match: /pnpm/, content: 'Use pnpm, not npm.' };

async function createFixture(script = createFakeModel([PNPM_RULE]), config = {}) {
  const sandbox = createSandbox({ model_retries: 0, ...config });
  const server = (await startModelServer(script)).connect(sandbox);
  const listPending = () => filterPending(readProposals(sandbox.home), openStore(sandbox.context()));
  return {
    sandbox,
    server,
    listPending,
    listRequestInputs: (name) => server.requests.filter((request) => request.name === name).map(({ input }) => input),
    enqueueTurn: (session, text, fields = {}) => {
      const { record } = createQuote(session, { text });
      const occurrences = [{ record, session, at: sandbox.env.DREAM_NOW }];
      const row = {
        id: record,
        kind: 'human_turn',
        project: 'shop',
        text,
        context: '',
        own_words: true,
        sightings: occurrences,
      };
      enqueueEvidence(sandbox.home, [{ ...row, ...fields }]);
    },
    runAnalysis: (day = 0) => {
      sandbox.setClock(day);
      return executeStep(sandbox.stepContext());
    },
    recordDecisions: (status, proposals = listPending()) => {
      runTransaction(sandbox.context(), (writer) => {
        for (const proposal of proposals)
          recordNegativeDecision(writer, proposal, { fate: status, reason: 'test' }, { actor: 'auto' });
      });
    },
  };
}

const overrideReduce =
  (reduce, rules = [PNPM_RULE]) =>
  (request) =>
    request.name === 'reduce' ? reduce(request) : createFakeModel(rules)(request);

describe('candidates', () => {
  test('a candidate that reduce does not cite is retained, and merged with a later occurrence', async () => {
    const { sandbox, server, enqueueTurn, runAnalysis, listPending } = await createFixture(
      overrideReduce(() => ({ answer: { proposals: [], dismissed: [] } })),
    );
    enqueueTurn('monday', 'try it with pnpm');
    await runAnalysis();
    await runAnalysis(1);
    expect(countCandidates(sandbox.home)).toBe(1);
    expect(server.requests).toHaveLength(2);
    server.script = createFakeModel([PNPM_RULE]);
    enqueueTurn('friday', 'pnpm please');
    await runAnalysis(4);
    expect(listPending().map(({ evidence }) => countSessions(evidence))).toEqual([2]);
    expect(countCandidates(sandbox.home)).toBe(0);
  });

  test('a pending proposal is replaced by one with both sessions, even if its content differs', async () => {
    const rewordingScript = overrideReduce((request) => {
      const reply = createFakeModel([PNPM_RULE])(request);
      if (request.input.earlier_candidates.length > 0)
        reply.answer.proposals[0].content = 'Install packages through pnpm.';
      return reply;
    });
    const { enqueueTurn, runAnalysis, listPending } = await createFixture(rewordingScript);
    enqueueTurn('monday', 'use pnpm');
    await runAnalysis();
    enqueueTurn('friday', 'pnpm, I said');
    await runAnalysis(4);
    expect(listPending().map(({ evidence }) => countSessions(evidence))).toEqual([2]);
  });

  test('a deferred proposal is retried with no request, an unsupported one becomes a candidate, a discarded one is dropped', async () => {
    const { sandbox, server, enqueueTurn, runAnalysis, listPending, recordDecisions } = await createFixture();
    enqueueTurn('monday', 'use pnpm');
    await runAnalysis();
    recordDecisions('deferred');
    await runAnalysis();
    expect(listPending()).toEqual([]);
    await runAnalysis(1);
    expect(listPending()).toHaveLength(1);
    expect(server.requests).toHaveLength(2);
    recordDecisions('unsupported');
    await runAnalysis(2);
    await runAnalysis(3);
    expect(listPending()).toEqual([]);
    expect(countCandidates(sandbox.home)).toBe(1);
    enqueueTurn('friday', 'pnpm again');
    await runAnalysis(4);
    expect(countSessions(listPending()[0].evidence)).toBe(2);
    recordDecisions('discarded');
    await runAnalysis(5);
    expect(listPending()).toEqual([]);
    expect(countCandidates(sandbox.home)).toBe(0);
  });

  test('a failed reduce retains the candidates, so the map request is not repeated', async () => {
    const { server, enqueueTurn, runAnalysis, listPending, listRequestInputs } = await createFixture(
      overrideReduce(() => ({ status: 529 })),
    );
    enqueueTurn('s1', 'use pnpm');
    expect(await runAnalysis()).toMatchObject({ status: 'failed', reason: 'api_overloaded' });
    server.script = createFakeModel([PNPM_RULE]);
    await runAnalysis(1);
    expect(listRequestInputs('map')).toHaveLength(1);
    expect(listPending()).toHaveLength(1);
  });

  test('evidence that a crash left in the queue is neither sent nor proposed twice', async () => {
    const { sandbox, enqueueTurn, runAnalysis, listRequestInputs } = await createFixture();
    enqueueTurn('s1', 'use pnpm');
    const queue = readDirectoryFiles(sandbox.home.evidence)['queue.jsonl'];
    await runAnalysis();
    writeFile(join(sandbox.home.evidence, 'queue.jsonl'), queue);
    await runAnalysis(1);
    expect(listRequestInputs('map')).toHaveLength(1);
    expect(readProposals(sandbox.home)).toHaveLength(1);
    expect(readQueue(sandbox.home)).toEqual([]);
  });

  test('candidates can be forgotten, and expired ones are counted', async () => {
    const { sandbox, enqueueTurn, runAnalysis } = await createFixture(
      overrideReduce(() => ({ answer: { proposals: [], dismissed: [] } })),
    );
    enqueueTurn('s1', 'pnpm for the secret launch');
    enqueueTurn('s2', 'pnpm');
    await runAnalysis();
    const emptySet = new Set();
    forgetCandidates(sandbox.home, {
      learnings: emptySet,
      projects: emptySet,
      records: emptySet,
      sessions: new Set(['s1']),
    });
    expect(JSON.stringify(readDirectoryFiles(sandbox.home.evidence))).not.toContain('secret launch');
    expect((await runAnalysis(181)).counts['dropped.candidate_expired']).toBe(1);
  });
});

describe('chunks', () => {
  const enqueueTurns = (enqueueTurn, count) =>
    Array.from({ length: count }, (_, index) => enqueueTurn(`s${index}`, `turn number ${index}`));

  test('a truncated response bisects the chunk until all evidence is analyzed', async () => {
    const script = (request) =>
      request.input.evidence.length > 3 ? { stop_reason: 'max_tokens' } : createFakeModel([])(request);
    const { sandbox, enqueueTurn, runAnalysis } = await createFixture(script);
    enqueueTurns(enqueueTurn, 20);
    expect(await runAnalysis()).toMatchObject({ status: 'ok', counts: { evidence_analysed: 20 } });
    expect(readQueue(sandbox.home)).toEqual([]);
  });

  test('a refused item blocks no other item, fails one run, enters backoff, and stays queued', async () => {
    const refusingScript = (request) =>
      JSON.stringify(request.input).includes('number 7') ? { stop_reason: 'refusal' } : createFakeModel([])(request);
    const { sandbox, server, enqueueTurn, runAnalysis } = await createFixture(refusingScript);
    enqueueTurns(enqueueTurn, 16);
    expect(await runAnalysis()).toMatchObject({
      status: 'failed',
      counts: { evidence_analysed: 15, evidence_waiting: 1 },
    });
    expect(await runAnalysis(1)).toMatchObject({
      status: 'ok',
      problems: [{ code: 'model_refused', severity: 'yellow' }],
    });
    await runAnalysis(2);
    server.script = createFakeModel([]);
    expect(await runAnalysis(3)).toMatchObject({ problems: [], counts: { evidence_set_aside: 1 } });
    await runAnalysis(9);
    expect(readQueue(sandbox.home)).toEqual([]);
  });

  test('when every request is refused, the circuit breaker limits requests and no item enters backoff', async () => {
    const { sandbox, server, enqueueTurn, runAnalysis } = await createFixture({ stop_reason: 'refusal' });
    enqueueTurns(enqueueTurn, 40);
    for (const day of [0, 1, 2]) expect((await runAnalysis(day)).status).toBe('failed');
    expect(server.requests).toHaveLength(10 + 3 + 3);
    server.script = createFakeModel([]);
    await runAnalysis(3);
    expect(readQueue(sandbox.home)).toEqual([]);
  });

  test.each([false, true])('unusable responses stop all chunks early (use_batches: %s)', async (use_batches) => {
    const { sandbox, server, enqueueTurn, runAnalysis } = await createFixture(
      { text: 'Prose.' },
      { use_batches, map_chunk_chars: 2000 },
    );
    for (let index = 0; index < 12; index++) enqueueTurn(`s${index}`, `turn ${index}`, { project: `project-${index}` });
    for (const day of [0, 1]) {
      await runAnalysis(day);
      for (const batch of server.batches) batch.ended = true;
    }
    server.requests.length = 0;
    const outcome = await runAnalysis(2);
    expect(outcome).toMatchObject({ status: 'failed', reason: 'model_bad_answer' });
    expect(outcome.problems[0].message).toContain('expected JSON');
    expect(server.requests).toHaveLength(3);
    expect(readQueue(sandbox.home)).toHaveLength(12);
  });

  test('a project that is always refused does not starve another', async () => {
    const { sandbox, enqueueTurn, runAnalysis } = await createFixture(
      (request) => (request.input.project === 'blog' ? { stop_reason: 'refusal' } : createFakeModel([])(request)),
      { model_concurrency: 1, map_chunk_chars: 2000 },
    );
    for (let index = 0; index < 12; index++) enqueueTurn(`b${index}`, `${index} `.repeat(900), { project: 'blog' });
    enqueueTurn('s1', 'use pnpm');
    for (const day of [0, 1]) await runAnalysis(day);
    expect(readQueue(sandbox.home).map(({ project }) => project)).not.toContain('shop');
  });

  test('a project whose requests fail does not block another', async () => {
    const { enqueueTurn, runAnalysis, listPending } = await createFixture((request) =>
      request.input.project === 'blog' ? { status: 500 } : createFakeModel([PNPM_RULE])(request),
    );
    enqueueTurn('s1', 'use pnpm on the blog', { project: 'blog' });
    enqueueTurn('s2', 'use pnpm');
    expect((await runAnalysis()).counts.evidence_waiting).toBe(1);
    expect(listPending()).toMatchObject([{ project: 'shop' }]);
  });

  test.each([
    [{ daily_cost_cap_usd: 0.01 }, 'daily_cap_reached'],
    [{ module_budget_usd_30d: 0.01 }, 'budget_paused'],
  ])('%j sends nothing and is yellow', async (config, code) => {
    const { server, enqueueTurn, runAnalysis } = await createFixture(undefined, config);
    enqueueTurn('s1', 'use pnpm');
    expect(await runAnalysis()).toMatchObject({
      status: 'ok',
      problems: [{ code, severity: 'yellow' }],
      counts: { evidence_waiting: 1 },
    });
    expect(server.requests).toEqual([]);
  });

  test('a queue of many rounds waits whole when the cap refuses the first round', async () => {
    const { server, enqueueTurn, runAnalysis } = await createFixture(undefined, { daily_cost_cap_usd: 0.01 });
    for (let index = 0; index < 200; index++) enqueueTurn(`s${index}`, `${'use pnpm '.repeat(250)}${index}`);
    expect(await runAnalysis()).toMatchObject({
      problems: [{ code: 'daily_cap_reached' }],
      counts: { evidence_waiting: 200 },
    });
    expect(server.requests).toEqual([]);
  });

  test('projects out of scope are not sent, and instructions.md is', async () => {
    const { sandbox, server, enqueueTurn, runAnalysis } = await createFixture(undefined, {
      exclude_projects: ['blog'],
    });
    writeFile(sandbox.home.instructions, 'Prefer lessons on tooling.');
    enqueueTurn('s1', 'private blog pnpm', { project: 'blog' });
    enqueueTurn('s2', 'use pnpm');
    await runAnalysis();
    expect(JSON.stringify(server.requests)).not.toContain('private blog');
    expect(server.requests).toHaveLength(2);
    for (const { system } of server.requests) expect(system).toMatch(/Prefer lessons on tooling\.\n$/);
  });

  test('the quote from a long turn is the passage that supports the learning', async () => {
    const { enqueueTurn, runAnalysis, listPending } = await createFixture();
    const filler = 'The page loads slowly for some visitors. '.repeat(20);
    enqueueTurn('s1', `${filler}And use pnpm for it. ${filler}`);
    await runAnalysis();
    expect(listPending()[0].evidence).toMatchObject([{ own_words: true, text: expect.stringContaining('use pnpm') }]);
  });
});

describe('reduce', () => {
  test('receives a loaded rule that the user repeated, but not one that the agent concluded', async () => {
    const generatedClientsRule = { match: /src\/gen/, content: 'Generated clients live in src/gen.' };
    const { sandbox, enqueueTurn, runAnalysis, listRequestInputs } = await createFixture(
      createFakeModel([PNPM_RULE, generatedClientsRule]),
    );
    writeFile(join(sandbox.root, 'shop', 'CLAUDE.md'), `- ${PNPM_RULE.content}\n- ${generatedClientsRule.content}\n`);
    const projects = openProjectRegistry(sandbox.home);
    projects.resolve(join(sandbox.root, 'shop'));
    projects.save();
    enqueueTurn('s1', 'pnpm!');
    enqueueTurn('s1', 'The clients are in src/gen.', { kind: 'conclusion', own_words: false });
    expect((await runAnalysis()).counts['dropped.already_loaded']).toBe(1);
    expect(listRequestInputs('reduce')[0].new_candidates).toMatchObject([{ loaded_rule: PNPM_RULE.content }]);
  });

  test('unknown citation ids and targets yield no proposal', async () => {
    const inventingScript = (request) => {
      const { answer } = createFakeModel([PNPM_RULE])(request);
      if (request.name === 'map') answer.candidates.push({ ...answer.candidates[0], evidence: ['e00000'] });
      const [add] = answer.proposals ?? [];
      const proposals = [
        { ...add, candidates: ['c00000'] },
        { ...add, kind: 'deprecate', target: 'm00000' },
      ];
      return { answer: { ...answer, proposals } };
    };
    const { enqueueTurn, runAnalysis } = await createFixture(inventingScript);
    enqueueTurn('s1', 'use pnpm');
    expect((await runAnalysis()).counts).toMatchObject({
      proposals: 0,
      'dropped.no_evidence': 2,
      'dropped.unknown_target': 1,
    });
  });

  test('a learning is global only with sessions in enough projects', async () => {
    const { enqueueTurn, runAnalysis, listPending } = await createFixture(
      createFakeModel([{ ...PNPM_RULE, scope: 'global' }]),
    );
    enqueueTurn('s1', 'use pnpm', { project: 'blog' });
    await runAnalysis();
    enqueueTurn('s2', 'use pnpm');
    await runAnalysis(1);
    expect(listPending()).toMatchObject([
      { project: 'blog', evidence: { length: 1 } },
      { project: 'shop', evidence: { length: 1 } },
    ]);
    enqueueTurn('s3', 'pnpm again');
    await runAnalysis(2);
    expect(listPending()).toMatchObject([
      { project: 'blog', evidence: { length: 1 } },
      { project: '_global', evidence: { length: 3 } },
    ]);
  });

  test('one project overrides a global learning only for itself', async () => {
    const { sandbox, enqueueTurn, runAnalysis, listPending } = await createFixture(
      createFakeModel([{ ...PNPM_RULE, kind: 'supersede', target: /Use npm/ }]),
    );
    seedLearnings(sandbox.context(), [{ content: 'Use npm.', project: '_global' }]);
    enqueueTurn('s1', 'use pnpm');
    await runAnalysis();
    expect(listPending()).toMatchObject([{ kind: 'add', project: 'shop', targets: [] }]);
  });
});

describe('batches', () => {
  test('a running batch is collected later at half the price, though the queue has grown', async () => {
    const usage = { input_tokens: 10_000, output_tokens: 0 };
    const scriptWithUsage = (request) => ({ ...createFakeModel([PNPM_RULE])(request), usage });
    const { sandbox, server, enqueueTurn, runAnalysis, listPending } = await createFixture(scriptWithUsage, {
      use_batches: true,
    });
    enqueueTurn('s1', 'use pnpm');
    enqueueTurn('s1', 'hello', { project: 'blog' });
    expect(await runAnalysis()).toMatchObject({ status: 'ok', problems: [], counts: { evidence_in_batch: 2 } });
    await runAnalysis(1);
    expect(server.batches.map(({ requests }) => requests.length)).toEqual([2]);
    server.batches[0].ended = true;
    enqueueTurn('s2', 'use pnpm');
    sandbox.configure({ use_batches: false });
    await runAnalysis(2);
    await runAnalysis(3);
    expect(server.batches).toHaveLength(1);
    expect(readQueue(sandbox.home)).toEqual([]);
    expect(countSessions(listPending()[0].evidence)).toBe(2);
    // Two batched maps, then one direct map and two reduces.
    expect(getSpendSummary(sandbox.context()).last_30d).toBeCloseTo(0.01 * 2 + 0.02 * 3);
  });

  test.each([
    ['billing_error', 'api_billing'],
    ['permission_error', 'api_forbidden'],
    ['not_found_error', 'model_not_found'],
  ])('an item with %s fails as %s', async (errorType, reason) => {
    const { server, enqueueTurn, runAnalysis } = await createFixture({ status: 400, errorType }, { use_batches: true });
    enqueueTurn('s1', 'use pnpm');
    await runAnalysis();
    server.batches[0].ended = true;
    expect((await runAnalysis(1)).reason).toBe(reason);
  });

  test('the cost of an archived batch stays recorded, and its items are sent again', async () => {
    const { sandbox, server, enqueueTurn, runAnalysis } = await createFixture(undefined, { use_batches: true });
    enqueueTurn('s1', 'use pnpm');
    await runAnalysis();
    const reservedUsd = getSpendSummary(sandbox.context()).today;
    Object.assign(server.batches[0], {
      ended: true,
      overrides: { archived_at: sandbox.env.DREAM_NOW, results_url: null },
    });
    expect((await runAnalysis(1)).status).toBe('ok');
    expect(server.batches).toHaveLength(2);
    expect(getSpendSummary(sandbox.context()).last_30d).toBeCloseTo(2 * reservedUsd);
  });

  test.each([{ hang: true }, { status: 500 }])(
    'an item that expired or errored (%j) is sent again',
    async (failedResponse) => {
      const { sandbox, server, enqueueTurn, runAnalysis, listPending } = await createFixture(
        [failedResponse, createFakeModel([PNPM_RULE])],
        {
          use_batches: true,
        },
      );
      enqueueTurn('s1', 'use pnpm');
      for (const day of [0, 1, 2, 3]) {
        await runAnalysis(day);
        for (const batch of server.batches) batch.ended = true;
      }
      expect(server.batches).toHaveLength(2);
      expect(listPending()).toHaveLength(1);
      expect(getSpendSummary(sandbox.context()).last_30d).toBeLessThan(0.02);
    },
  );
});

test('stored rediscovery evidence is dequeued without a request', async () => {
  const { sandbox, server, enqueueTurn, runAnalysis } = await createFixture();
  enqueueTurn('s1', 'Read: pnpm-lock.yaml', { kind: 'rediscovery', own_words: false });
  await runAnalysis();
  expect(server.requests).toEqual([]);
  expect(readQueue(sandbox.home)).toEqual([]);
});
