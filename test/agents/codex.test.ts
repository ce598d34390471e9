import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { zstdCompressSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readQueue } from '../../lib/evidence/queue.ts';
import { listProblemCodes, mineSessions, runMineStep, listQueuedTurns, listTexts } from '../mine/support.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';

const RULE = 'keep the changelog in order';
const createUuidV7 = (time) => `019d7e${time}-0000-7000-8000-000000000000`;

describe('prompts', () => {
  test.each(['event', 'item'])('are read once in the %s format, with the preceding reply as context', async (form) => {
    const { turns, counts } = await mineSessions(createCodexSession({ form }).user('fix it').say('Fixed.').user(RULE));
    expect(turns).toMatchObject([{ text: 'fix it' }, { text: RULE, context: 'Fixed.', own_words: true }]);
    expect(counts).toMatchObject({ human_turns: 2, input_tokens: 40, cache_read_tokens: 60, output_tokens: 20 });
  });

  test('are read once when both formats are written', async () => {
    const session = createCodexSession({ form: 'item' }).user(RULE).event({ type: 'user_message', message: RULE });
    expect((await mineSessions(session)).counts.human_turns).toBe(1);
  });

  test('exclude the context that the editor prepends', async () => {
    const session = createCodexSession().user(
      `# Context from my IDE setup:\na.ts\n\n## My request for Codex:\n${RULE}`,
    );
    expect(listTexts((await mineSessions(session)).turns)).toEqual([RULE]);
  });

  test.each([
    ['exec', () => createCodexSession({ meta: { source: 'exec' } }).user(RULE)],
    ['mcp', () => createCodexSession({ meta: { source: 'mcp' } }).user(RULE)],
    ['a subagent', () => createCodexSession({ meta: { source: { subagent: 'review' } } }).user(RULE)],
    ['a delegation', () => createCodexSession().user(`<codex_delegation>${RULE}</codex_delegation>`)],
    ['a review', () => createCodexSession().event({ type: 'entered_review_mode' }).user(RULE)],
    ['injected context', () => createCodexSession().item({ type: 'message', role: 'user', content: [{ text: RULE }] })],
  ])('of %s yield no turn', async (_, buildSession) => {
    expect((await mineSessions(buildSession())).turns).toEqual([]);
  });
});

describe('commands', () => {
  const createShellCallBuilder = (output) => (session) =>
    session.call('shell', { command: ['bash', '-lc', 'make'] }).result(output);
  const script = 'const r = await tools.exec_command({ cmd: "make" }); text(r);';
  const commandEndFields = { command: ['/bin/zsh', '-lc', 'make'], exit_code: 2, aggregated_output: 'no rule' };
  test.each([
    ['a process line', (session) => session.fail('make', 'no rule', 2)],
    ['an exit line', createShellCallBuilder('Exit code: 2\nWall time: 0 seconds\nOutput:\nno rule')],
    ['JSON', createShellCallBuilder('{"output":"no rule","metadata":{"exit_code":2}}')],
    [
      'a later poll',
      (session) =>
        session
          .call('exec_command', { cmd: 'make' })
          .result('Chunk ID: a\nProcess running with session ID 7\nOutput:\nno ')
          .call('write_stdin', { session_id: 7 })
          .result('Chunk ID: b\nProcess exited with code 2\nOutput:\nrule'),
    ],
    [
      'both an event and the output',
      (session) =>
        session
          .call('exec_command', { cmd: 'make' })
          .event({ type: 'exec_command_end', call_id: session.calls[0], ...commandEndFields })
          .result('Exit code: 2\nOutput:\nno rule'),
    ],
    [
      "a script's output",
      (session) =>
        session
          .call('exec', script)
          .result([{ text: 'Script completed\nOutput:\n' }, { text: '{"exit_code":2,"output":"no rule"}' }]),
    ],
    [
      'an item inside a script',
      (session) =>
        session
          .call('exec', script)
          .event({ type: 'item_completed', item: { type: 'CommandExecution', id: 'exec-1', ...commandEndFields } })
          .result('Script completed\nOutput:\nno rule'),
    ],
  ])('fail once when the exit code is in %s', async (_, buildSession) => {
    const { calls } = await mineSessions(buildSession(createCodexSession()));
    expect(calls).toMatchObject([{ tool: 'Bash', input: 'make', outcome: 'failed', error: 'Exit code 2\nno rule' }]);
  });

  test('an exit code in the output of a command is ignored', async () => {
    const { calls } = await mineSessions(createCodexSession().bash('cat log', 'Process exited with code 1'));
    expect(calls).toMatchObject([{ outcome: 'ok', error: null }]);
  });

  test('a patch yields one call per file', async () => {
    const patch = '*** Begin Patch\n*** Add File: a.ts\n+1\n*** Update File: b.ts\n*** End Patch';
    const { calls } = await mineSessions(
      createCodexSession().call('apply_patch', patch).result('Exit code: 0\nOutput:\n'),
    );
    expect(calls.map(({ tool, input }) => `${tool} ${input}`)).toEqual(['Write a.ts', 'Edit b.ts']);
  });
});

test("a fork's replay of its parent is dropped, and the first session_meta identifies it", async () => {
  const parent = createCodexSession({ id: createUuidV7('10') }).event({
    type: 'task_started',
    turn_id: createUuidV7('11'),
  });
  parent.user(RULE).say('Done.');
  const fork = createCodexSession({ id: createUuidV7('20'), meta: { forked_from_id: parent.id } });
  const timestamp = fork.tick();
  for (const row of parent.rows) fork.raw({ ...row, timestamp });
  fork.raw({ timestamp, type: 'event_msg', payload: { type: 'task_started', turn_id: createUuidV7('21') } });
  const { turns } = await mineSessions(parent, fork.user('and sign the tags'));
  expect(new Map(turns.map(({ text, sightings }) => [text, sightings.map(({ session }) => session)]))).toEqual(
    new Map([
      ['and sign the tags', [fork.id]],
      [RULE, [parent.id]],
    ]),
  );
});

test('a subagent is attributed to its parent session, and a directory is one project across agents', async () => {
  const source = { subagent: { thread_spawn: { parent_thread_id: 'parent' } } };
  const { sessions } = await mineSessions(
    createCodexSession({ meta: { source } }).bash('ls'),
    createClaudeSession({ id: 'c' }).user(RULE),
  );
  expect(sessions.map(({ id, agent, project }) => `${id} ${agent} ${project}`).sort()).toEqual([
    'c claude-code shop',
    'parent codex shop',
  ]);
});

test('an archived and compressed rollout yields its new records and no duplicates', async () => {
  const sandbox = createSandbox();
  const session = createCodexSession().user(RULE).say('Done.');
  session.save(sandbox);
  await runMineStep(sandbox);
  const path = session.user('and sign the tags').save(sandbox);
  writeFile(
    join(sandbox.agents.codex, 'archived_sessions', `${basename(path)}.zst`),
    zstdCompressSync(readFileSync(path)),
  );
  rmSync(path);
  expect((await runMineStep(sandbox)).problems).toEqual([]);
  expect(listQueuedTurns(sandbox)).toEqual([RULE, 'and sign the tags']);
  expect(readQueue(sandbox.home).flatMap((row) => row.sightings)).toHaveLength(2);
});

test('a corrupt archive and an unknown event type are both reported', async () => {
  const sandbox = createSandbox();
  const path = createCodexSession().event({ type: 'person_said', text: RULE }).say('Done.').save(sandbox);
  writeFile(`${path}.zst`, 'this is not zstd, though it is long enough to hold a header');
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual(['schema_drift', 'transcript_unreadable']);
});

test('a truncated archive is reported, and concatenated frames are all read', async () => {
  const sandbox = createSandbox();
  const truncatedPath = createCodexSession().user('sign the tags').say('Done.').save(sandbox);
  writeFile(`${truncatedPath}.zst`, zstdCompressSync(readFileSync(truncatedPath)).subarray(0, -20));
  const path = createCodexSession().user(RULE).say('Done.').save(sandbox);
  const frames = readFileSync(path, 'utf8')
    .split(/(?<=\n)/)
    .map((line) => zstdCompressSync(line));
  writeFile(`${path}.zst`, Buffer.concat(frames));
  for (const uncompressedPath of [truncatedPath, path]) rmSync(uncompressedPath);
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual(['transcript_unreadable']);
  expect(listQueuedTurns(sandbox)).toEqual([RULE]);
});

test('an offline run reads only the projects root', async () => {
  const sandbox = createSandbox();
  createCodexSession().user(RULE).save(sandbox);
  const outcome = await runMineStep(sandbox, { offline: sandbox.root });
  expect(outcome.notes).toEqual([`Scanned ${sandbox.agents.claudeProjects}`]);
  expect(listQueuedTurns(sandbox)).toEqual([]);
});

describe('authorship', () => {
  const mineTexts = async (session) => listTexts((await mineSessions(session)).turns);

  test('the context before a request heading is removed', async () => {
    const session = createCodexSession().user(`# Files mentioned by the user:\n\n## a.png\n\n## My request:\n${RULE}`);
    expect(await mineTexts(session)).toEqual([RULE]);
  });

  test('a delegation that contains a request heading is no turn', async () => {
    const session = createCodexSession().user(`<codex_delegation>\n## My request:\n${RULE}</codex_delegation>`);
    expect(await mineTexts(session)).toEqual([]);
  });

  test.each(['subagent', 'automation'])('the user continues a thread with thread_source %s', async (thread_source) => {
    const session = createCodexSession({ meta: { thread_source } }).user('build the page').say('Done.').user(RULE);
    expect(await mineTexts(session)).toEqual([RULE]);
  });

  test('imported turns are skipped, and later ones are read', async () => {
    const session = createCodexSession().event({ type: 'task_started', turn_id: 'external-import-turn-1' });
    session.user('imported').event({ type: 'task_started', turn_id: 't2' }).user(RULE);
    expect(await mineTexts(session)).toEqual([RULE]);
  });

  test('a typed answer is a turn, unlike a selected option or a secret', async () => {
    const options = [{ label: 'Redis' }];
    const questions = [
      { id: 'a', question: 'Which store?', options },
      { id: 'b', question: 'Which cache?', options },
      { id: 'c', question: 'Password?', isSecret: true },
    ];
    const answers = {
      a: { answers: ['Redis', `user_note: ${RULE}`] },
      b: { answers: ['Redis'] },
      c: { answers: ['x y'] },
    };
    const session = createCodexSession().call('request_user_input', { questions }).result(JSON.stringify({ answers }));
    expect((await mineSessions(session)).turns).toMatchObject([
      { text: RULE, context: 'Which store?', own_words: true },
    ]);
  });
});

describe('a command in a script', () => {
  const runScript = (output, options = '') =>
    mineSessions(
      createCodexSession().call('exec', `text(await tools.exec_command({cmd:"make"${options}}))`).result(output),
    );

  test.each([
    ['has a session id', 'Script completed\nOutput:\n{"chunk_id":"a","session_id":7,"output":""}', ''],
    ['printed a session id', 'Script completed\nOutput:\nbuilding\nSESSION_ID=7', ''],
    ['reached yield_time_ms', 'Script completed\nOutput:\nbuilding', ',yield_time_ms:500'],
    ['was terminated', 'Script terminated\nOutput:\nbuilding', ''],
  ])('is not stored if it %s', async (_, output, options) => {
    expect((await runScript(output, options)).calls).toEqual([]);
  });

  test.each([
    ['ok', 'Script completed\nOutput:\nbuilt'],
    ['failed', 'Script completed\nOutput:\n{"exit_code":0,"output":""}\n{"exit_code":2,"output":""}'],
    ['refused', 'Script failed\nOutput:\nScript error:\nCommand blocked by PreToolUse hook: no'],
  ])('has the outcome %s', async (outcome, output) => {
    expect((await runScript(output)).calls).toMatchObject([{ outcome }]);
  });
});
