import { readdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { previewMining, readTranscriptHistory } from '../../lib/mine/history.ts';
import { getActivityRevision, pruneActivity, readActivity, readSessions } from '../../lib/evidence/activity.ts';
import { getCursorsPath } from '../../lib/evidence/cursors.ts';
import { forgetEvidence, readQueue, dequeueEvidence } from '../../lib/evidence/queue.ts';
import { getTimeAfterDays, createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';
import { listProblemCodes, runMineStep, listQueuedTurns, listTexts } from './support.ts';

const RULE = 'use pnpm here';
const createRuleSession = (id, cwd?) => createClaudeSession({ id, cwd }).user(RULE).bash('ls').say('Noted.');
const readStoredState = ({ home }) => ({
  queue: readQueue(home),
  activity: [...readActivity(home)],
  sessions: readSessions(home),
});

test('a run without new records reads and writes nothing, and a grown file is read from its cursor', async () => {
  const sandbox = createSandbox();
  const session = createRuleSession('s1');
  session.save(sandbox);
  await runMineStep(sandbox);
  const before = readDirectoryFiles(sandbox.home.root);
  const revision = getActivityRevision(sandbox.home);
  const { length } = session.text();
  expect((await runMineStep(sandbox)).counts).toMatchObject({ files: 0, bytes: 0 });
  expect(readDirectoryFiles(sandbox.home.root)).toEqual(before);
  expect(getActivityRevision(sandbox.home)).toEqual(revision);

  session.user('and never yarn').save(sandbox);
  expect((await runMineStep(sandbox)).counts).toMatchObject({ human_turns: 1, bytes: session.text().length - length });
  expect(readQueue(sandbox.home).at(-1)).toMatchObject({ text: 'and never yarn', context: 'Noted.' });
  expect(getActivityRevision(sandbox.home)).not.toBe(revision);
});

test('mining after every record equals mining once at the end', async () => {
  const fullSession = createClaudeSession({ id: 's1' }).user('deploy it');
  for (const attempt of [1, 2, 3]) fullSession.fail(`kubectl apply -f app.yml --try ${attempt}`, 'error: no context');
  fullSession
    .bash('kubectl apply -f app.yml --context dev')
    .say('It failed because no context was chosen for the cluster.');
  fullSession.queue('enqueue', RULE).say('Next.').queue('dequeue').user(RULE).say('Noted.');
  const [singleRunSandbox, incrementalSandbox] = [createSandbox(), createSandbox()];
  fullSession.save(singleRunSandbox);
  await runMineStep(singleRunSandbox);
  const growing = createClaudeSession({ id: 's1' });
  for (const row of fullSession.rows) {
    growing.raw(row).save(incrementalSandbox);
    await runMineStep(incrementalSandbox);
  }
  const listEvidence = (sandbox) =>
    readQueue(sandbox.home)
      .map(({ kind, text, sightings }) => `${kind} ${text} ${sightings.length}`)
      .sort();
  const listActivity = (sandbox) => readStoredState(sandbox).activity.map((row) => row.input ?? row.text);
  expect(listEvidence(incrementalSandbox)).toEqual(listEvidence(singleRunSandbox));
  expect(listActivity(incrementalSandbox)).toEqual(listActivity(singleRunSandbox));
  expect(listTexts(readQueue(singleRunSandbox.home), 'struggle_arc')).toHaveLength(1);
});

test('a call that was open in a very long file keeps its command', async () => {
  const sandbox = createSandbox();
  const session = createRuleSession('s1');
  for (let count = 0; count < 20; count++) session.read('/a.txt', 'x'.repeat(500_000));
  session.call('Bash', { command: 'make' }).save(sandbox);
  await runMineStep(sandbox);
  session.result('Exit code 2', { error: true }).save(sandbox);
  expect((await runMineStep(sandbox)).counts).toEqual(expect.not.objectContaining({ 'dropped.damaged_line': 1 }));
  expect(readStoredState(sandbox).activity.slice(-2)).toMatchObject([
    { tool: 'Read' },
    { input: 'make', outcome: 'failed' },
  ]);
  expect(readStoredState(sandbox).activity).toHaveLength(23);
});

test('a duplicate merges into the queued row, and is new evidence once that row is analyzed', async () => {
  const sandbox = createSandbox();
  const listOccurrenceSessions = () =>
    readQueue(sandbox.home).map((row) => row.sightings.map(({ session }) => session));
  createRuleSession('s1').save(sandbox);
  await runMineStep(sandbox);
  const analyzedRows = readQueue(sandbox.home);
  createRuleSession('s2').save(sandbox);
  await runMineStep(sandbox);
  expect(listOccurrenceSessions()).toEqual([['s1', 's2']]);
  dequeueEvidence(sandbox.home, analyzedRows);
  expect(listOccurrenceSessions()).toEqual([['s2']]);
  dequeueEvidence(sandbox.home, readQueue(sandbox.home));
  createRuleSession('s3').save(sandbox);
  await runMineStep(sandbox);
  expect(listOccurrenceSessions()).toEqual([['s3']]);
});

test.each([
  ['deleted cursors', (home) => rmSync(getCursorsPath(home)), []],
  ['corrupt cursors', (home) => writeFile(getCursorsPath(home), '{"a":'), ['cursors_rebuilt']],
  ['corrupt project names', (home) => writeFile(join(home.state, 'projects.json'), '['), []],
  ['a deleted state directory', (home) => rmSync(home.state, { recursive: true }), []],
])('no row is duplicated after %s', async (_, corruptState, codes) => {
  const sandbox = createSandbox();
  createRuleSession('s1').user('second rule').fail('gh pr diff --stat', 'unknown flag').save(sandbox);
  createRuleSession('s2').fail('gh pr diff --stat', 'unknown flag').save(sandbox);
  await runMineStep(sandbox);
  dequeueEvidence(
    sandbox.home,
    readQueue(sandbox.home).filter((row) => row.text !== 'second rule'),
  );
  const before = readStoredState(sandbox);
  corruptState(sandbox.home);
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual(codes);
  expect(readStoredState(sandbox)).toEqual(before);
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual([]);
});

test('a run that crashed after storing the activity loses no evidence', async () => {
  const sandbox = createSandbox();
  for (const id of ['s1', 's2']) createRuleSession(id).fail('gh pr diff --stat', 'unknown flag').save(sandbox);
  await runMineStep(sandbox);
  const expected = readStoredState(sandbox);
  for (const path of [getCursorsPath(sandbox.home), join(sandbox.home.evidence, 'queue.jsonl')]) rmSync(path);
  await runMineStep(sandbox);
  expect(readStoredState(sandbox)).toEqual(expected);
});

describe('scope', () => {
  test.each([
    ['--slugs', {}, { slugs: ['shop'] }],
    ['scopes', { scopes: ['shop'] }, {}],
    ['exclusion', { exclude_projects: ['blog'] }, {}],
  ])('a project excluded by %s is mined later', async (_, config, flags) => {
    const sandbox = createSandbox(config);
    createRuleSession('s1').save(sandbox);
    createClaudeSession({ cwd: '/home/dev/blog' }).user('private words').save(sandbox);
    for (const files of [1, 0]) {
      expect((await runMineStep(sandbox, flags)).counts).toMatchObject({ files, 'dropped.out_of_scope': 1 });
    }
    expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain('private words');
    sandbox.configure({});
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual([RULE, 'private words']);
  });

  test.each([
    [{ enabled: false }, 'disabled'],
    [{ scopes: ['shopp'] }, 'nothing_in_scope'],
  ])('mining nothing under %j is a problem', async (config, code) => {
    const sandbox = createSandbox(config);
    createRuleSession('s1').save(sandbox);
    expect(listProblemCodes(await runMineStep(sandbox))).toEqual([code]);
    expect(listQueuedTurns(sandbox)).toEqual([]);
  });
});

test('a dry run and a reading of history write nothing', async () => {
  const sandbox = createSandbox();
  createRuleSession('s1').save(sandbox);
  expect((await runMineStep(sandbox, { dryRun: true })).counts.evidence).toBe(1);
  expect(readdirSync(sandbox.root)).toEqual(['.claude']);
  await runMineStep(sandbox);
  const before = readDirectoryFiles(sandbox.root);
  expect((await previewMining(sandbox.context())).evidence).toEqual([]);
  expect((await readTranscriptHistory(sandbox.context())).evidence).toEqual(readQueue(sandbox.home));
  expect(readDirectoryFiles(sandbox.root)).toEqual(before);
});

test.each(['sessions', 'projects', 'records'])(
  'forgotten %s are not mined again, even when a fork repeats them',
  async (key) => {
    const sandbox = createSandbox();
    const secret = createClaudeSession({ id: 's1', cwd: '/home/dev/blog' }).user('private words');
    secret.save(sandbox);
    createRuleSession('s2').save(sandbox);
    await runMineStep(sandbox);
    const id = { sessions: 's1', projects: 'blog', records: secret.rows[0].uuid }[key];
    const emptyScope = { learnings: new Set(), sessions: new Set(), projects: new Set(), records: new Set() };
    forgetEvidence(sandbox.home, { ...emptyScope, [key]: new Set([id]) });
    expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain('private words');

    createClaudeSession({ id: 's3' })
      .raw({ ...secret.rows[0], sessionId: 's3' })
      .save(sandbox);
    rmSync(sandbox.home.state, { recursive: true });
    await runMineStep(sandbox);
    expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain('private words');
    expect(listQueuedTurns(sandbox)).toEqual([RULE]);
  },
);

test('activity is kept 120 days from its mining, and the state of a deleted transcript expires', async () => {
  const sandbox = createSandbox();
  const path = createClaudeSession({ id: 's1', at: getTimeAfterDays(-400) })
    .user(RULE)
    .save(sandbox);
  await runMineStep(sandbox);
  dequeueEvidence(sandbox.home, readQueue(sandbox.home));
  rmSync(path);
  for (const day of [1, 119]) {
    sandbox.setClock(day);
    await runMineStep(sandbox);
    pruneActivity(sandbox.home, sandbox.context().now());
  }
  expect(readStoredState(sandbox)).toMatchObject({ activity: [{ text: RULE }], sessions: [{ id: 's1' }] });
  pruneActivity(sandbox.home, new Date(getTimeAfterDays(121)));
  expect(Object.values(readDirectoryFiles(sandbox.home.evidence)).join('')).toBe('');
  expect(readDirectoryFiles(sandbox.home.state)['cursors.json']).toBe('{}\n');
});

describe('schema drift', () => {
  const addShellCalls = (session) => session.bash('a').bash('b').bash('c').bash('d');
  const createModifiedTranscript = (pattern, replacement) =>
    addShellCalls(createRuleSession('s1')).text().replaceAll(pattern, replacement);
  test.each([
    ['no recognized human turn', createModifiedTranscript('"kind":"human"', '"kind":"person"')],
    ['none that is recognized as a turn', createModifiedTranscript(/"type":"(?:user|assistant)"/g, '"type":"turn"')],
    ['no recognized result', createModifiedTranscript('tool_result', 'tool_output')],
    ['no token counts', createModifiedTranscript('"usage"', '"cost"')],
  ])('is reported as "%s" until a newer transcript is valid', async (description, text) => {
    const sandbox = createSandbox();
    utimesSync(writeFile(join(sandbox.agents.claudeProjects, 'p', 's1.jsonl'), text), 1, 1);
    const problems = [{ code: 'schema_drift', message: expect.stringContaining(description) }];
    expect(await runMineStep(sandbox)).toMatchObject({ problems });
    expect(await runMineStep(sandbox)).toMatchObject({ problems, counts: { files: 0 } });
    createRuleSession('s2').save(sandbox);
    expect(listProblemCodes(await runMineStep(sandbox))).toEqual([]);
  });

  test('another installation reads a misread transcript again', async () => {
    const sandbox = createSandbox();
    writeFile(join(sandbox.agents.claudeProjects, 'p', 's1.jsonl'), createModifiedTranscript('"usage"', '"cost"'));
    await runMineStep(sandbox);
    writeFile(
      getCursorsPath(sandbox.home),
      readDirectoryFiles(sandbox.home.state)['cursors.json'].replace(/(misread_by":")/, '$1old'),
    );
    expect((await runMineStep(sandbox)).counts).toMatchObject({ files: 1, evidence: 0 });
  });

  test('is not raised by bookkeeping, headless runs or commands alone', async () => {
    const sandbox = createSandbox();
    const session = createRuleSession('s1');
    session.save(sandbox);
    await runMineStep(sandbox);
    session.raw({ type: 'last-prompt' }).raw({ type: 'brand-new' }).raw({ type: 'brand-new' }).save(sandbox);
    addShellCalls(createClaudeSession({ headless: true }).user(RULE)).save(sandbox);
    addShellCalls(createClaudeSession().user('<command-name>/ship</command-name>')).save(sandbox);
    expect(await runMineStep(sandbox)).toMatchObject({ problems: [], counts: { 'dropped.unknown_record': 2 } });
  });
});

test('occurrences in different runs form a pattern, which is queued once', async () => {
  const sandbox = createSandbox();
  const kinds = [];
  for (const id of ['s1', 's2', 's3']) {
    createClaudeSession({ id }).read('/shop/db/schema.sql').fail('gh pr diff --stat', 'unknown flag').save(sandbox);
    await runMineStep(sandbox);
    kinds.push(readQueue(sandbox.home).map(({ kind }) => kind));
    dequeueEvidence(sandbox.home, readQueue(sandbox.home));
  }
  expect(kinds).toEqual([[], ['friction'], []]);
});
