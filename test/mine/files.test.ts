import { appendFileSync, chmodSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readActivity } from '../../lib/evidence/activity.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';
import { listProblemCodes, runMineStep, listQueuedTurns } from './support.ts';

const createTwoTurnSession = () =>
  createClaudeSession({ id: 's1' }).user('first rule').bash('ls').say('Done.').user('second rule');
const BOTH_TURNS = ['first rule', 'second rule'];

async function mineTransformedTranscript(transform) {
  const sandbox = createSandbox();
  const session = createTwoTurnSession();
  writeFile(session.save(sandbox), transform(session.text()));
  const { counts, problems } = await runMineStep(sandbox);
  return {
    queue: readQueue(sandbox.home),
    activity: [...readActivity(sandbox.home)],
    counts: { ...counts, bytes: 0 },
    problems,
  };
}

describe('a transcript gives the same result', () => {
  test.each([
    ['with a byte order mark', (text) => `\ufeff${text}`],
    ['with CRLF', (text) => text.replaceAll('\n', '\r\n')],
    ['with blank lines', (text) => `\n${text.replaceAll('\n', '\n\n \r\n')}`],
    ['without its last newline', (text) => text.trimEnd()],
    ['after NUL bytes', (text) => `${'\0'.repeat(2000)}${text}`],
    ['with a lost newline', (text) => text.replace('\n', '')],
    ['with every record twice', (text) => text + text],
  ])('%s', async (name, transform) => {
    const [actual, expected] = [
      await mineTransformedTranscript(transform),
      await mineTransformedTranscript((text) => text),
    ];
    const copies = name.endsWith('twice') ? { 'dropped.already_mined': 2 } : {};
    expect(actual).toEqual({ ...expected, counts: { ...expected.counts, ...copies } });
    expect(actual.queue).toHaveLength(2);
  });
});

test('a complete record after a truncated one is recovered, and the loss is counted', async () => {
  const { queue, counts } = await mineTransformedTranscript((text) => text.replace(/Done\..*\n/, 'Do'));
  expect(queue.map((row) => row.text)).toEqual(BOTH_TURNS);
  expect(counts['dropped.damaged_line']).toBe(1);
});

test('a line separator stays, and a lone surrogate is replaced', async () => {
  const sandbox = createSandbox();
  createClaudeSession().user('one\u2028two \ud83d').save(sandbox);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual(['one\u2028two \ufffd']);
});

test('a partially written line is mined once it is complete', async () => {
  const sandbox = createSandbox();
  const session = createTwoTurnSession();
  writeFile(session.save(sandbox), session.text().slice(0, -40));
  expect((await runMineStep(sandbox)).counts).not.toHaveProperty(['dropped.damaged_line']);
  expect(listQueuedTurns(sandbox)).toEqual(['first rule']);
  session.save(sandbox);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual(BOTH_TURNS);
});

test.each(['third rule', 'a third and much longer rule', 'x'])(
  'a file replaced by one with %j is read again',
  async (text) => {
    const sandbox = createSandbox();
    const path = createTwoTurnSession().save(sandbox);
    await runMineStep(sandbox);
    writeFile(path, createClaudeSession({ id: 's2' }).user(text).bash('ls').say('Done.').user('second RULE').text());
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual([...BOTH_TURNS, text, 'second RULE']);
  },
);

test("a fork's copy of a turn is not a second occurrence, in the same run or a later one", async () => {
  const sandbox = createSandbox();
  const original = createTwoTurnSession();
  original.save(sandbox);
  for (const id of ['s2', 's3']) {
    const fork = createClaudeSession({ id });
    for (const row of original.rows) fork.raw({ ...row, sessionId: id });
    fork.save(sandbox);
    await runMineStep(sandbox);
  }
  expect(readQueue(sandbox.home).map((row) => row.sightings.map(({ session }) => session))).toEqual([['s1'], ['s1']]);
  expect([...readActivity(sandbox.home)]).toHaveLength(3);
});

test("nested subagents count for their session and its project, and a workflow's own files do not", async () => {
  const sandbox = createSandbox();
  const directory = join(dirname(createTwoTurnSession().save(sandbox)), 's1', 'subagents', 'workflows', 'w1');
  writeFile(
    join(directory, 'agent-a.jsonl'),
    createClaudeSession({ id: 's1', subagent: 'a', cwd: '/tmp/x' }).bash('pwd').text(),
  );
  writeFile(join(directory, 'journal.jsonl'), createClaudeSession().user('not a transcript').text());
  expect((await runMineStep(sandbox)).counts).toMatchObject({ files: 2, sessions: 1, human_turns: 2 });
  expect([...readActivity(sandbox.home)].at(-1)).toMatchObject({ input: 'pwd', session: 's1', project: 'shop' });
});

test("the project comes from the first cwd, never from the transcript's directory", async () => {
  const sandbox = createSandbox();
  createClaudeSession({ cwd: '/home/dev/商店' }).user('first rule').user('second rule', { cwd: '/tmp' }).save(sandbox);
  createClaudeSession({ cwd: '/home/dev/書店/.claude/worktrees/fix' }).user('third rule').save(sandbox);
  await runMineStep(sandbox);
  expect(
    readQueue(sandbox.home)
      .map((row) => row.project)
      .sort(),
  ).toEqual(['商店', '商店', '書店']);
});

test('CLAUDE_CONFIG_DIR replaces the default directory, and is reported', async () => {
  const sandbox = createSandbox();
  createTwoTurnSession().save(sandbox);
  sandbox.env.CLAUDE_CONFIG_DIR = join(sandbox.root, 'other (work)');
  createClaudeSession()
    .user('work rule')
    .save({ agents: { claudeProjects: join(sandbox.env.CLAUDE_CONFIG_DIR, 'projects') } });
  expect((await runMineStep(sandbox)).notes).toContain(`Scanned ${sandbox.env.CLAUDE_CONFIG_DIR}/projects`);
  expect(listQueuedTurns(sandbox)).toEqual(['work rule']);
});

test('a session inside the Dreaming home is skipped', async () => {
  const sandbox = createSandbox();
  createClaudeSession({ cwd: join(sandbox.home.root, 'evals') })
    .user('first rule')
    .bash('ls')
    .save(sandbox);
  expect((await runMineStep(sandbox)).counts).toMatchObject({ evidence: 0, sessions: 0, 'dropped.own_run': 1 });
});

test('evidence outlives its transcript', async () => {
  const sandbox = createSandbox();
  const path = createTwoTurnSession().save(sandbox);
  await runMineStep(sandbox);
  rmSync(path);
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual(['no_transcripts']);
  expect(listQueuedTurns(sandbox)).toEqual(BOTH_TURNS);
});

describe('what cannot be read is reported, and the rest is mined', () => {
  test('a line past the limit', async () => {
    const sandbox = createSandbox();
    const path = createClaudeSession({ id: 's1' }).user('first rule').save(sandbox);
    truncateSync(path, 65 * 1024 * 1024);
    appendFileSync(path, `\n${createTwoTurnSession().text()}`);
    const outcome = await runMineStep(sandbox);
    expect(outcome.counts['dropped.line_too_long']).toBe(1);
    expect(outcome.problems).toMatchObject([{ code: 'line_too_long', message: expect.stringContaining(path) }]);
    expect(listQueuedTurns(sandbox)).toEqual(BOTH_TURNS);
  });

  test('symlink loops, while a linked directory is followed once', async () => {
    const sandbox = createSandbox();
    const directory = dirname(createTwoTurnSession().save(sandbox));
    writeFile(join(sandbox.root, 'elsewhere', 's2.jsonl'), createClaudeSession().user('third rule').text());
    for (const name of ['one', 'two']) symlinkSync(join(sandbox.root, 'elsewhere'), join(directory, name));
    symlinkSync('..', join(directory, 'up'));
    symlinkSync('self.jsonl', join(directory, 'self.jsonl'));
    const outcome = await runMineStep(sandbox);
    expect(outcome.counts).toMatchObject({ files: 2, human_turns: 3, 'dropped.symlink_loop': 2 });
    expect(listProblemCodes(outcome)).toEqual(['symlink_loop']);
  });

  // Root reads every file, whatever its mode.
  test.skipIf(process.getuid() === 0).each(['file', 'directory'])(
    'an unreadable %s, until it is readable',
    async (kind) => {
      const sandbox = createSandbox();
      createTwoTurnSession().save(sandbox);
      const file = createClaudeSession({ cwd: '/home/dev/blog' }).user('third rule').save(sandbox);
      const path = kind === 'file' ? file : dirname(file);
      chmodSync(path, 0);
      const outcome = await runMineStep(sandbox);
      chmodSync(path, 0o700);
      expect(outcome).toMatchObject({ counts: { human_turns: 2 }, problems: [{ code: 'transcript_unreadable' }] });
      expect(await runMineStep(sandbox)).toMatchObject({ counts: { human_turns: 1 }, problems: [] });
    },
  );
});
