import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { recordClockReading } from '../../lib/journal/clock-readings.ts';
import { diffSchema } from '../../lib/domain/consolidation.ts';
import { forgetConsolidations, pruneConsolidations, readConsolidationRecords } from '../../lib/consolidate/storage.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { createReviewResponse, DUPLICATE_PAIRS, createConsolidationSandbox } from './support.ts';
import { startModelServer } from '../support/model-server.ts';
import { getTimeAfterDays, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const createLearningFields = (pair, fields) => pair.map((content) => ({ content, ...fields }));

test('a run over an empty store records its start and completion, and prints the diff that it wrote', async () => {
  const sandbox = createConsolidationSandbox();
  const printedDiff = await sandbox.json('consolidate', '--since', '24h');
  const storedDiff = JSON.parse(readFileSync(join(sandbox.home.dreams, printedDiff.dream_id, 'diff.json'), 'utf8'));
  expect(diffSchema.parse(storedDiff)).toEqual(printedDiff);
  expect(printedDiff).toMatchObject({
    dream_id: expect.stringMatching(/^[0-9A-HJKMNP-TV-Z]{26}$/),
    since: getTimeAfterDays(-1),
    scope: '*',
    proposals: [],
  });
  const expectedFields = { started_at: sandbox.env.DREAM_NOW, ended_at: sandbox.env.DREAM_NOW, state: 'completed' };
  expect(readRuns(sandbox.home).runs).toMatchObject([
    { id: printedDiff.dream_id, kind: 'consolidate', ...expectedFields },
  ]);
  expect(await sandbox.json('consolidate', 'list')).toMatchObject([
    { dream_id: printedDiff.dream_id, ...expectedFields },
  ]);
});

test.each([false, true])('a run changes no learning and queues nothing (dry run: %s)', async (dryRun) => {
  const sandbox = createConsolidationSandbox(DUPLICATE_PAIRS.flat());
  const before = readDirectoryFiles(sandbox.home.store);
  const { diff } = await sandbox.runConsolidation({ dryRun });
  expect(readDirectoryFiles(sandbox.home.store)).toEqual(before);
  expect(readdirSync(sandbox.home.root)).not.toContain('proposals');
  expect(readdirSync(join(sandbox.home.dreams, diff.dream_id))).toEqual(['diff.json', 'receipt.json']);
  expect(diff.metrics).toMatchObject({
    proposals_count_by_kind: { merge: 3, deprecate: 0, add: 0, verify: 0 },
    applied_count_by_kind: { merge: 0 },
    scope_size_memories: 6,
    scope_size_audit_rows: 6,
    snapshot_head: 6,
    fallback_count: 0,
    avg_invoker_latency_ms: null,
  });
  for (const proposal of diff.proposals) {
    expect(proposal).toMatchObject({
      id: expect.stringMatching(/^[0-9a-f]{12}$/),
      run: diff.dream_id,
      producer: 'consolidate',
    });
  }
  expect((await sandbox.detectProposals()).map(({ id }) => id)).toEqual(diff.proposals.map(({ id }) => id));
});

test('--detectors selects the detectors, and a merge takes precedence over a verify', async () => {
  const sandbox = createConsolidationSandbox([...DUPLICATE_PAIRS[0], 'Tag releases with `git tag`.']);
  for (const session of 'abc') sandbox.recordCall(session, 'git tag v1');
  sandbox.recordDeliveries(
    sandbox.seededLearnings.map(({ id }) => id),
    'a',
    'b',
    'c',
  );
  const listProposalKinds = async (...flags) =>
    (await sandbox.json('consolidate', ...flags)).proposals.map(({ kind }) => kind);
  expect(await listProposalKinds('--detectors', 'Duplicates, stale')).toEqual(['merge']);
  expect(await listProposalKinds()).toEqual(['merge', 'verify']);
});

test('--scope accepts a project or one of its categories, even if they contain slashes', async () => {
  const sandbox = createConsolidationSandbox([
    ...createLearningFields(DUPLICATE_PAIRS[0], { project: 'acme/shop', category: 'facts/db' }),
    ...createLearningFields(DUPLICATE_PAIRS[1], { project: 'acme/shop', category: 'factsheet' }),
    ...createLearningFields(DUPLICATE_PAIRS[2], { project: 'acme' }),
  ]);
  const listProposedCategories = async (scope) =>
    (await sandbox.runConsolidation({ scope })).diff.proposals.map(({ lesson }) => lesson.category);
  expect(await listProposedCategories('acme/shop/Facts/')).toEqual(['facts/db']);
  expect(new Set(await listProposedCategories('acme/shop'))).toEqual(new Set(['facts/db', 'factsheet']));
  expect(await listProposedCategories('acme')).toEqual([null]);
});

test.each([
  [{ detectors: ['made_up'] }, /Expected --detectors .* got "made_up"/],
  [{ scope: 'shoop' }, /Expected --scope .* got "shoop"/],
  [{ scope: 'shop/none' }, /Expected --scope .* got "shop\/none"/],
  [{ since: 'soon' }, /Expected --since .* in the past/],
  [{ since: '2030-01-01' }, /Expected --since .* in the past/],
])('%j is rejected before a run starts', async (options, message) => {
  const sandbox = createConsolidationSandbox(DUPLICATE_PAIRS[0]);
  await expect(sandbox.runConsolidation(options)).rejects.toThrow(message);
  expect(readRuns(sandbox.home).runs).toEqual([]);
});

test('a module adds a detector, and one that fails is recorded while the others finish', async () => {
  const modules = {
    'todo.mjs': `export default ({ learnings }) => learnings.filter((l) => l.content.startsWith('TODO'))
      .map((l) => ({ kind: 'deprecate', targets: [l.id], justification: 'A task, not a lesson.' }))`,
    'throws.mjs': `export default ({ learnings }) => { learnings.length = 0; throw new Error('boom') }`,
    'weird.mjs': `export default () => [{ kind: 'weird', justification: 'x' }]`,
  };
  const sandbox = createConsolidationSandbox([...DUPLICATE_PAIRS[0], 'TODO: write docs.'], {
    consolidation: { detector_modules: [...Object.keys(modules).reverse(), 'absent.mjs'] },
  });
  for (const [name, code] of Object.entries(modules)) writeFile(join(sandbox.home.root, name), code);
  const { exitCode, stdout, stderr } = await sandbox.dream('consolidate', '--json');
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({
    proposals: [{ detector: 'duplicates' }, { detector: 'todo', kind: 'deprecate' }],
    metrics: { failed_detectors: ['weird', 'throws', 'absent'], fallback_count: 3 },
  });
  expect(stderr).toContain('The throws detector failed: boom');
});

test('consolidations are retained for retention_days, 90 by default', async () => {
  const sandbox = createConsolidationSandbox(DUPLICATE_PAIRS[0]);
  await sandbox.runConsolidation();
  sandbox.setClock(10);
  await sandbox.runConsolidation();
  recordClockReading(sandbox.home, new Date(getTimeAfterDays(88)), [], () => 0);
  expect(pruneConsolidations(sandbox.home, new Date(getTimeAfterDays(89)))).toBe(0);
  recordClockReading(sandbox.home, new Date(getTimeAfterDays(90)), [], () => 0);
  expect(pruneConsolidations(sandbox.home, new Date(getTimeAfterDays(91)))).toBe(1);
  sandbox.configure({ consolidation: { retention_days: 5 } });
  expect(pruneConsolidations(sandbox.home, new Date(getTimeAfterDays(91)))).toBe(1);
  expect(readConsolidationRecords(sandbox.home)).toEqual([]);
});

test('erasure removes a learning from every diff and summary, and retains the other proposals', async () => {
  const sandbox = createConsolidationSandbox([...DUPLICATE_PAIRS.flat(), 'Tag releases.']);
  (await startModelServer({ answer: { ...createReviewResponse().answer, summary: 'About the migrations.' } })).connect(
    sandbox,
  );
  await sandbox.runConsolidation();
  await sandbox.runConsolidation({ scope: 'shop' });
  const emptyScope = { learnings: new Set(), sessions: new Set(), projects: new Set(), records: new Set() };
  const readStoredText = () => JSON.stringify(readDirectoryFiles(sandbox.home.dreams));
  forgetConsolidations(sandbox.home, { ...emptyScope, learnings: new Set([sandbox.seededLearnings[1].id]) });
  expect(readStoredText()).not.toContain('migrations');
  expect(readStoredText()).toContain('commit subjects');
  forgetConsolidations(sandbox.home, { ...emptyScope, projects: new Set(['shop']) });
  expect(readStoredText()).not.toMatch(/shop|commit subjects/);
});
