import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readCursors } from '../../lib/evidence/cursors.ts';
import { GUARD_REFUSAL_EXCERPT } from '../../lib/evidence/guard-refusal.ts';
import { readTranscriptHistory } from '../../lib/mine/history.ts';
import { mineTranscripts } from '../../lib/mine/mine.ts';
import { listProblemCodes, listQueuedTurns, listTexts, runMineStep } from '../mine/support.ts';
import { createOpenCodeDatabase, createToolPart } from '../support/opencode-database.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const RULE = 'always sign the release tags';
const OTHER_RULE = 'never push to the main branch';
const NOTES = '<dreaming-notes>\n- [a1] (from the user) use scribe\n</dreaming-notes>';
const REJECTION = 'The user rejected permission to use this specific tool call';

function createFixture(config?) {
  const sandbox = createSandbox(config);
  const database = createOpenCodeDatabase(sandbox);
  const readHistory = () => readTranscriptHistory(sandbox.context());
  return {
    sandbox,
    database,
    session: database.addSession(),
    readHistory,
    readTurns: async () => listTexts((await readHistory()).evidence),
    readCalls: async () => (await readHistory()).activity.filter(({ kind }) => kind === 'call'),
  };
}

describe('authorship', () => {
  test.each([
    ['a synthetic part', { type: 'text', text: OTHER_RULE, synthetic: true }],
    ['an ignored part', { type: 'text', text: OTHER_RULE, ignored: true }],
    ['a subtask', { type: 'subtask', prompt: OTHER_RULE }],
    ['delivered notes', NOTES],
  ])('%s is not part of the turn', async (_name, part) => {
    const { session, readTurns } = createFixture();
    session.addTurn(RULE, part);
    expect(await readTurns()).toEqual([RULE]);
  });

  test('a nested subagent has no human turn, and its calls belong to the top-level session', async () => {
    const { database, session, readTurns, readCalls } = createFixture();
    const subagent = database.addSession({ parentId: database.addSession({ parentId: session.id }).id });
    subagent.addPrompt(RULE);
    subagent.addCall('bash', { command: 'ls' }, { output: '', metadata: { exit: 0 } });
    expect(await readTurns()).toEqual([]);
    expect(await readCalls()).toMatchObject([{ session: session.id }]);
  });

  test('a headless run has no human turn', async () => {
    const { database, readTurns } = createFixture();
    database.addSession({ permission: [{ permission: 'question', pattern: '*', action: 'deny' }] }).addTurn(RULE);
    expect(await readTurns()).toEqual([]);
  });

  test('a fork contributes only its own turns', async () => {
    const { session, readTurns } = createFixture();
    session.addCopiedPrompt(RULE);
    session.addTurn(OTHER_RULE);
    expect(await readTurns()).toEqual([OTHER_RULE]);
  });

  test('a command that the plugin marked contributes only its arguments', async () => {
    const { session, readTurns } = createFixture();
    const metadata = { dreamingCommand: { name: 'ship', args: RULE } };
    session.addTurn({ type: 'text', text: `${OTHER_RULE}. ${RULE}`, metadata });
    expect(await readTurns()).toEqual([RULE]);
  });

  test.each([
    ['.config/opencode/commands/ship.md', '\ufeff---\r\ndescription: Ship\r\n---\r\nNever ship $1 without tests.\r\n'],
    ['shop/.opencode/command/git/ship.md', 'Never ship !`git branch` without tests.'],
    ['shop/opencode.jsonc', '{"command": {"ship": {"template": "Never ship $ARGUMENTS without tests."}}} // mine'],
  ])('an unmarked expansion of the template in %s is no human turn', async (path, content) => {
    const { sandbox, session, readTurns } = createFixture();
    writeFile(join(sandbox.root, path), content);
    session.addTurn('Never ship the cart without tests.');
    session.addTurn('Never ship on a Friday.');
    expect(await readTurns()).toEqual(['Never ship on a Friday.']);
  });

  test('refusal feedback and typed answers are human turns, and selected options are not', async () => {
    const { session, readTurns } = createFixture();
    session.addPrompt('ok');
    session.addCall(
      'bash',
      { command: 'git push' },
      { error: `${REJECTION} with the following feedback: ${OTHER_RULE}` },
    );
    const questions = ['Which?', 'How?'].map((question) => ({ question, options: [{ label: 'always use tabs' }] }));
    session.addCall('question', { questions }, { output: '', metadata: { answers: [['always use tabs'], [RULE]] } });
    expect(await readTurns()).toEqual([OTHER_RULE, RULE]);
  });
});

describe('calls', () => {
  test.each([
    [{ output: 'bad', metadata: { exit: 3 } }, ['failed']],
    [{ output: 'good', metadata: { exit: 0 } }, ['ok']],
    [{ output: 'shell tool terminated command after exceeding timeout', metadata: { exit: null } }, ['failed']],
    [{ output: 'User aborted the command', metadata: { exit: null } }, []],
    [{ error: 'Tool execution aborted' }, []],
    [{ error: `${REJECTION}.` }, ['refused']],
    [{ status: 'running' }, []],
  ])('the state %j gives the outcomes %j', async (state, expectedOutcomes) => {
    const { session, readCalls } = createFixture();
    session.addCall('bash', { command: 'make' }, state);
    expect((await readCalls()).map(({ outcome }) => outcome)).toEqual(expectedOutcomes);
  });

  test('file tools get their common names, and a patch is one call per file', async () => {
    const { session, readCalls } = createFixture();
    session.addCall('read', { filePath: '/shop/a.ts' }, { error: 'File not found' });
    const patchText = '*** Begin Patch\n*** Add File: b.ts\n+x\n*** Update File: c.ts\n*** End Patch';
    session.addCall('apply_patch', { patchText }, { output: '' });
    expect(await readCalls()).toMatchObject([
      { tool: 'Read', input: '/shop/a.ts', outcome: 'failed' },
      { tool: 'Write', input: 'b.ts', outcome: 'ok' },
      { tool: 'Edit', input: 'c.ts', outcome: 'ok' },
    ]);
  });

  test("the user's own shell command is not a call", async () => {
    const { session, readCalls } = createFixture();
    session.addPrompt({ type: 'text', text: 'The following tool was executed by the user', synthetic: true });
    session.addCall('bash', { command: 'false' }, { output: '' });
    expect(await readCalls()).toEqual([]);
  });

  test("Dreaming's refusals and notes are not mined", async () => {
    const { session, readCalls } = createFixture();
    session.addCall('bash', { command: 'make' }, { error: NOTES });
    session.addCall('bash', { command: 'make' }, { output: `no rule\n\n${NOTES}`, metadata: { exit: 2 } });
    expect((await readCalls()).map(({ error }) => error)).toEqual([GUARD_REFUSAL_EXCERPT, 'no rule']);
  });
});

describe('incremental reading', () => {
  test('reads only the new messages of changed sessions, and does not write to the database', async () => {
    const { sandbox, database, session } = createFixture();
    database.addSession().addTurn('keep the ledger sorted by date');
    session.addTurn(RULE, { type: 'text', text: 'x'.repeat(10_000), synthetic: true });
    await runMineStep(sandbox);
    session.addTurn(OTHER_RULE);
    const readDatabaseFiles = () => Buffer.concat(['', '-wal'].map((suffix) => readFileSync(database.path + suffix)));
    const expectedBytes = readDatabaseFiles();
    const { counts } = await runMineStep(sandbox);
    expect(counts).toMatchObject({ files: 1, human_turns: 1 });
    expect(counts.bytes).toBeLessThan(1000);
    expect(readDatabaseFiles().equals(expectedBytes)).toBe(true);
  });

  test('a call that finishes after a run is mined by the next one, and its prompt only once', async () => {
    const { sandbox, database, session } = createFixture();
    session.addPrompt(RULE);
    const replyId = session.addReply([createToolPart('bash', { command: 'make' }, { status: 'running' })], {
      time: {},
    });
    await runMineStep(sandbox);
    const failedPart = createToolPart('bash', { command: 'make' }, { output: 'bad', metadata: { exit: 2 } });
    database.runSql('UPDATE part SET data = ? WHERE message_id = ?', JSON.stringify(failedPart), replyId);
    database.runSql('UPDATE message SET time_updated = time_updated + 9 WHERE id = ?', replyId);
    expect((await mineTranscripts(sandbox.stepContext())).failedCallCount).toBe(1);
    expect(listQueuedTurns(sandbox)).toEqual([RULE]);
  });

  test("a hook's request reads only its session and that session's subagents", async () => {
    const { sandbox, database, session } = createFixture();
    const subagent = database.addSession({ parentId: session.id });
    database.addSession().addTurn(RULE);
    await mineTranscripts({ ...sandbox.stepContext(), isIncremental: true }, [session.path]);
    expect([...readCursors(sandbox.home).cursors.keys()]).toEqual([session.path, subagent.path]);
  });

  test.each([
    ['is marked', (session, messageID) => session.setRevert({ messageID })],
    [
      'is replaced by a new turn',
      (session, messageID) => {
        session.deleteMessagesFrom(messageID);
        session.addTurn('ok');
      },
    ],
  ])('a mined turn is retracted when its undo %s', async (_name, undoTurn) => {
    const { sandbox, session, readTurns } = createFixture();
    session.addTurn(RULE);
    const messageId = session.addTurn(OTHER_RULE);
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual([RULE, OTHER_RULE]);
    undoTurn(session, messageId);
    expect(await readTurns()).toEqual([RULE]);
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual([RULE]);
  });

  test('a turn that is restored before it is mined is mined', async () => {
    const { sandbox, session } = createFixture();
    session.setRevert({ messageID: session.addTurn(RULE) });
    await runMineStep(sandbox);
    session.setRevert(null);
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual([RULE]);
  });
});

describe('privacy', () => {
  test.each(['before', 'after'])('a directory that is excluded %s mining leaves no text', async (order) => {
    const { sandbox, database, session } = createFixture();
    const cwd = join(sandbox.root, 'vault');
    if (order === 'before') database.addSession({ cwd }).addTurn('always rotate the otter keys');
    session.addTurn(RULE);
    session.addCall('bash', { command: 'cat otter.txt', workdir: cwd }, { output: 'bad', metadata: { exit: 1 } });
    session.addCall('bash', { command: 'cat otter.md', workdir: '../vault' }, { output: 'ok' });
    session.addPrompt('never print the otter keys');
    session.addReply(['Done.'], { path: { cwd } });
    if (order === 'after') await runMineStep(sandbox);
    sandbox.configure({ exclude_projects: [cwd] });
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual([RULE]);
    expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain('otter');
  });

  test('a forgotten session is not mined again after it changes', async () => {
    const { sandbox, session } = createFixture();
    session.addTurn(RULE);
    const messageId = session.addTurn('ok');
    await runMineStep(sandbox);
    await sandbox.json('forget', '--session', session.id, '--yes');
    session.deleteMessagesFrom(messageId);
    await runMineStep(sandbox);
    expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain(RULE);
  });

  test('a table other than those of sessions cannot be read, even through a view', async () => {
    const { sandbox, database } = createFixture();
    database.runSql('DROP TABLE part');
    database.runSql('CREATE VIEW part AS SELECT value AS id, value AS message_id, value AS data FROM credential');
    const { problems } = await runMineStep(sandbox);
    expect(problems).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('credential.value is prohibited') }),
    );
  });
});

describe('unknown formats', () => {
  test.each([
    'ALTER TABLE part RENAME COLUMN data TO body',
    'DROP TABLE message',
    "UPDATE session SET version = '2.0.0'",
    "INSERT INTO session_message SELECT 'm1', id, 'user' FROM session",
  ])('%s gives a yellow problem that names the client', async (sql) => {
    const { sandbox, database } = createFixture();
    database.runSql(sql);
    const expectedProblem = { code: 'schema_drift', severity: 'yellow', message: expect.stringContaining('OpenCode') };
    expect((await runMineStep(sandbox)).problems).toContainEqual(expect.objectContaining(expectedProblem));
  });

  test('a corrupt message is counted, and the others are read', async () => {
    const { sandbox, database, session } = createFixture();
    database.runSql('UPDATE message SET data = ? WHERE id = ?', '{"role":', session.addTurn(OTHER_RULE));
    session.addTurn(RULE);
    expect((await runMineStep(sandbox)).counts).toMatchObject({ 'dropped.damaged_line': 1 });
    expect(listQueuedTurns(sandbox)).toEqual([RULE]);
  });

  test('a file that is no database is reported', async () => {
    const sandbox = createSandbox();
    sandbox.env.OPENCODE_DB = writeFile(join(sandbox.root, 'other.db'), 'no database '.repeat(20));
    expect(listProblemCodes(await runMineStep(sandbox))).toContain('transcript_unreadable');
  });
});
