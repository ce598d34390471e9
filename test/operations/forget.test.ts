import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withRun } from '../../lib/pipeline/lifecycle.ts';
import { getCurrentHealth } from '../../lib/health/state.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { importNotes } from '../../lib/exchange/import-notes.ts';
import { importLearnings } from '../../lib/exchange/import-learnings.ts';
import { addLearning } from '../../lib/operations/manual-edits.ts';
import { restoreLearning, vetoLearning } from '../../lib/operations/undo-commands.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { findRejection, listRejections } from '../../lib/proposals/rejections.ts';
import { createMachines, createMachine } from '../sync/machines.ts';
import { runMineStep } from '../mine/support.ts';
import { createDraft, createContent, createQuote } from '../support/builders.ts';
import { getTimeAfterDays, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const SECRET = 'The quokka door code is 4711.';
const RUN_PLAN = { kind: 'step', day: '2027-01-04', offline: false, signal: new AbortController().signal } as const;
const addSecret = (sandbox) => addLearning(sandbox.context(), { project: 'shop', content: SECRET }).id;
const findSecretFiles = (sandbox) =>
  Object.entries(readDirectoryFiles(sandbox.home.root)).flatMap(([path, text]) =>
    text.includes('quokka') ? [path] : [],
  );
const createSession = (id, text) =>
  createClaudeSession({ id, at: getTimeAfterDays(-1) })
    .user(text)
    .say('Noted.');
const importLearning = (sandbox, learning) =>
  runTransaction(sandbox.context(), (writer) =>
    importLearnings(sandbox.context(), writer, [{ source: 'export.jsonl', learning }], []),
  );

test.each([{ session: 'priv' }, { project: 'shop' }])('%o is forgotten before it is mined', async (subject) => {
  const sandbox = createMachine();
  const session = createSession('private', SECRET);
  session.save(sandbox);
  await sandbox.forget(subject);
  createClaudeSession({ id: 'fork' })
    .raw({ ...session.rows[0], sessionId: 'fork' })
    .save(sandbox);
  createSession('later', 'Use pnpm here.').save(sandbox);
  await runMineStep(sandbox);
  expect(findSecretFiles(sandbox)).toEqual([]);
  expect(readQueue(sandbox.home).map(({ text }) => text)).toEqual(['Use pnpm here.']);
});

test('a project that is forgotten while it is excluded is not mined after the exclusion is removed', async () => {
  const sandbox = createMachine();
  createSession('private', SECRET).save(sandbox);
  writeFile(sandbox.home.config, JSON.stringify({ exclude_projects: ['shop'] }));
  await runMineStep(sandbox);
  await sandbox.forget({ project: 'shop' });
  rmSync(sandbox.home.config);
  await runMineStep(sandbox);
  expect(findSecretFiles(sandbox)).toEqual([]);
});

test("a project's forget erases another machine's mined and unmined sessions, but no later session", async () => {
  const { machines, syncAll } = createMachines(2);
  const [firstMachine, secondMachine] = machines;
  addSecret(firstMachine);
  createSession('mined', SECRET).save(secondMachine);
  await runMineStep(secondMachine);
  createSession('unmined', `Again: ${SECRET}`).save(secondMachine);
  await firstMachine.forget({ project: 'shop' });
  createClaudeSession({ id: 'later', at: getTimeAfterDays(1) })
    .user('Use pnpm here.')
    .save(secondMachine);
  await syncAll();
  await runMineStep(secondMachine);
  expect(findSecretFiles(secondMachine)).toEqual([]);
  expect(readQueue(secondMachine.home).map(({ text }) => text)).toEqual(['Use pnpm here.']);
});

test('no run starts while a forget cannot finish, and the next run finishes it', async () => {
  const sandbox = createMachine();
  const id = addSecret(sandbox);
  const corruptPath = writeFile(join(sandbox.home.evidence, 'candidates.json'), '{');
  await expect(sandbox.forget({ learning: id })).rejects.toThrow('has not finished');
  const startRun = () => withRun(sandbox.context(), RUN_PLAN, async () => findSecretFiles(sandbox));
  await expect(startRun()).rejects.toThrow('has not finished');
  expect(readRuns(sandbox.home).runs.at(-1)?.state).toBe('failed');
  expect(readFileSync(sandbox.home.health, 'utf8')).toContain('has not finished');
  rmSync(corruptPath);
  expect((await startRun()).result).toEqual([]);
  expect(getCurrentHealth(sandbox.context()).reasons.map(({ code }) => code)).toEqual(['never_run']);
});

test.each([
  ['a retry', (sandbox, id) => sandbox.forget({ learning: id })],
  ['the retention step', (sandbox) => runStep('retention', sandbox.stepContext())],
])('%s erases a body that a recorded forget left in the journal', async (_, finishForget) => {
  const sandbox = createMachine();
  const id = addSecret(sandbox);
  const path = join(sandbox.home.store, `${sandbox.store().transactions[0].writer}.jsonl`);
  const originalLine = readFileSync(path, 'utf8');
  await sandbox.forget({ learning: id });
  writeFile(path, readFileSync(path, 'utf8').replace(/.*\n/, originalLine));
  await finishForget(sandbox, id);
  expect(findSecretFiles(sandbox)).toEqual([]);
});

test('the residual files of killed processes and failed steps are erased', async () => {
  const sandbox = createMachine();
  const id = addSecret(sandbox);
  const problems = [{ code: 'bad_request', severity: 'red', message: SECRET, fix: 'Retry.' }];
  const outcome = { status: 'failed', reason: 'bad_request', counts: {}, problems, notes: [] };
  await withRun(sandbox.context(), RUN_PLAN, (run) => run.recordStep('analyze', async () => outcome));
  for (const path of [
    'state/sync.git/objects/pack/tmp_pack',
    'state/torn-writes/a.txt',
    'state/cache/answers/a.json',
    'state/health.json',
    'evidence/queue.jsonl',
    'evidence/candidates.json.123.draft',
    'proposals/2027-01-04.jsonl',
  ])
    writeFile(join(sandbox.home.root, path), `{"text":"${SECRET}`);
  await sandbox.forget({ learning: id });
  expect(findSecretFiles(sandbox)).toEqual([]);
});

test('a forgotten note is skipped under another path, project and line wrapping', async () => {
  const sandbox = createMachine();
  await sandbox.forget({ learning: addSecret(sandbox) });
  writeFile(join(sandbox.root, 'notes/door.md'), SECRET.replace(' door', '\r\ndoor'));
  const report = importNotes(sandbox.context(), join(sandbox.root, 'notes'), {
    explicitProject: 'blog',
    defaultProject: 'blog',
  });
  expect(report.skipped).toMatchObject([{ reason: 'forgotten' }]);
  expect(findSecretFiles(sandbox)).toEqual([]);
});

test('an import drops the quotes of a forgotten session, and skips the duplicate of a vetoed learning', async () => {
  const sandbox = createMachine();
  const evidence = [createQuote('private', { text: SECRET }), createQuote('other')];
  const id = sandbox.applyDraft({ lesson: createContent('Use pnpm.'), evidence });
  const exported = sandbox.store().getHead(id);
  await sandbox.forget({ session: 'private' });
  expect(importLearning(sandbox, { ...exported, id: 'reworded', content: 'Prefer pnpm.' }).imported).toBe(1);
  expect(findSecretFiles(sandbox)).toEqual([]);
  vetoLearning(sandbox.context(), id);
  expect(importLearning(sandbox, { ...exported, id: 'global', project: '_global' }).skipped).toMatchObject([
    { reason: 'vetoed' },
  ]);
});

test('a veto persists after forgetting a session that the learning quoted', async () => {
  const sandbox = createMachine();
  const id = sandbox.applyDraft({
    lesson: createContent('Use pnpm.'),
    evidence: [createQuote('private', { text: SECRET }), createQuote('other')],
  });
  vetoLearning(sandbox.context(), id);
  await sandbox.forget({ session: 'private' });
  expect(findSecretFiles(sandbox)).toEqual([]);
  expect(
    findRejection(listRejections(sandbox.store()), createDraft({ lesson: createContent('Use pnpm.'), evidence: [] })),
  ).toBeDefined();
  restoreLearning(sandbox.context(), id);
  expect(sandbox.store().getHead(id).evidence).toEqual([createQuote('other')]);
});
