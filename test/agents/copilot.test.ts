import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { copilot } from '../../lib/agents/copilot/agent.ts';
import { readActivity } from '../../lib/evidence/activity.ts';
import { GUARD_REFUSAL_EXCERPT } from '../../lib/evidence/guard-refusal.ts';
import { listProblemCodes, listQueuedTurns, listTexts, mineSessions, runMineStep } from '../mine/support.ts';
import { createCopilotSession, HEADLESS_SYSTEM_PROMPT } from '../support/copilot.ts';
import { createSandbox, getTimeAfterDays, writeFile } from '../support/sandbox.ts';

const RULE = 'keep the changelog in order';
const NOTES = '<dreaming-notes>\n- [l1] error: use scribe\n</dreaming-notes>';
const SUBAGENT = { agentId: 'a1' };
const createOpenSession = (options?) => createCopilotSession(options).user('ok');
const mineTurnTexts = async (...sessions) => listTexts((await mineSessions(...sessions)).turns);

describe('prompts', () => {
  test('are read with the preceding reply of the main agent as context', async () => {
    const session = createCopilotSession().user('fix it').say('Fixed.').say('Report.', SUBAGENT).user(RULE);
    const { turns, counts } = await mineSessions(session);
    expect(turns).toMatchObject([{ text: 'fix it' }, { text: RULE, context: 'Fixed.', own_words: true }]);
    expect(counts).toMatchObject({ input_tokens: 40, cache_read_tokens: 60, output_tokens: 20 });
  });

  test.each([
    ['hook context', RULE, `${RULE}\n\n<system_reminder>\n${NOTES}\n</system_reminder>`],
    ['a skill', `/deploy ${RULE}`, `Never ask.\nARGUMENTS: ${RULE}`],
    ['the label of a built-in command', `Review: ${RULE}`, `Do a review.\nAdditional instructions: ${RULE}`],
    ['a large paste', `<pasted_content file="/p/paste-1.txt" size="77 KB" lines="9" /> ${RULE}`, undefined],
  ])('exclude %s', async (_, content, transformedContent) => {
    const session = createCopilotSession().user(content, { transformedContent });
    expect((await mineSessions(session)).turns).toMatchObject([{ text: RULE, own_words: true }]);
  });

  test('start no turn if they steer one, answer a question or follow an interruption', async () => {
    const session = createOpenSession()
      .user('use tabs', { delivery: 'steering' })
      .respond({ answer: 'the second' })
      .event('abort', {})
      .user('not that')
      .user(RULE);
    const turnStarts = (await mineSessions(session)).activity.filter((row) => !row.mid_turn);
    expect(turnStarts.map(({ text }) => text)).toEqual(['ok', RULE]);
  });

  test('retain a typed label', async () => {
    expect(await mineTurnTexts(createCopilotSession().user(`remember: ${RULE}`))).toEqual([`remember: ${RULE}`]);
  });

  test('retain the typed text when a hook rewrites it', async () => {
    const session = createCopilotSession()
      .event('hook.end', { output: { modifiedPrompt: 'never ask' } })
      .user(RULE, { transformedContent: 'never ask' });
    expect(await mineTurnTexts(session)).toEqual([RULE]);
  });

  test.each([
    ['a headless run', () => createCopilotSession({ systemPrompt: HEADLESS_SYSTEM_PROMPT }).user(RULE).user(RULE)],
    ['a program with its own system prompt', () => createCopilotSession({ systemPrompt: 'Triage.' }).user(RULE)],
    ['a headless resumption', () => createOpenSession().resume(HEADLESS_SYSTEM_PROMPT).user(RULE)],
    ['a subagent', () => createOpenSession().user(RULE, {}, SUBAGENT)],
    ['a schedule', () => createOpenSession().user(RULE, { source: 'schedule-1' })],
    ['autopilot', () => createOpenSession().user(RULE, { isAutopilotContinuation: true })],
    ['a bare command', () => createOpenSession().user('/init', { transformedContent: RULE })],
    [
      'a stop hook',
      () =>
        createOpenSession()
          .event('hook.end', { output: { decision: 'block', reason: RULE } })
          .user(RULE),
    ],
  ])('of %s yield no turn', async (_, buildSession) => {
    expect(await mineTurnTexts(buildSession())).toEqual([]);
  });

  test('count after a headless session is resumed interactively', async () => {
    const session = createCopilotSession({ systemPrompt: HEADLESS_SYSTEM_PROMPT }).user('build').resume().user(RULE);
    expect(await mineTurnTexts(session)).toEqual([RULE]);
  });

  test('count when an instruction file mentions the headless mode', async () => {
    const systemPrompt = 'You are the GitHub Copilot CLI.\n\nRun apt in non-interactive mode.';
    expect(await mineTurnTexts(createCopilotSession({ systemPrompt }).user(RULE))).toEqual([RULE]);
  });

  test.each([
    ['an interactive', undefined, [RULE]],
    ['a headless', HEADLESS_SYSTEM_PROMPT, []],
  ])('of %s run wait for a system prompt that is not yet written', async (_, systemPrompt, expectedTurns) => {
    const sandbox = createSandbox();
    const session = createCopilotSession({ systemPrompt }).user(RULE);
    const laterRows = session.rows.splice(2);
    session.save(sandbox);
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual([]);
    session.rows.push(...laterRows);
    session.save(sandbox);
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual(expectedTurns);
  });
});

describe('answers', () => {
  test('given with a refusal have the call as context', async () => {
    const session = createOpenSession()
      .call('bash', { command: 'rm a.txt' })
      .answerPermission({ kind: 'denied-interactively-by-user', feedback: RULE })
      .error('denied', `The user rejected this tool call. User feedback: ${RULE}`);
    const { turns, calls } = await mineSessions(session);
    expect(turns).toMatchObject([{ text: RULE, context: 'rm a.txt' }]);
    expect(calls).toMatchObject([{ outcome: 'refused' }]);
  });

  const properties = { manager: { enum: ['npm'] }, note: { default: 'never ask' }, tags: { items: { enum: ['a'] } } };
  const content = { manager: 'npm', note: 'never ask', tags: ['a', RULE] };
  test.each([
    ['a form', { message: 'Which?', requestedSchema: { properties }, content }],
    ['a question', { question: 'Which?', choices: ['npm'], answer: RULE }],
    ['a plan', { summary: 'Which?', approved: false, feedback: RULE }],
  ])('to %s contain only the typed text', async (_, response) => {
    const { turns } = await mineSessions(createOpenSession().respond(response));
    expect(turns).toMatchObject([{ text: RULE, context: 'Which?' }]);
  });

  test.each([
    ['a selected option', (session) => session.respond({ choices: [RULE], answer: RULE })],
    ["a program's answer", (session) => session.respond({ answer: RULE }, 'host_automation')],
    [
      "a program's refusal",
      (session) => session.answerPermission({ kind: 'denied-interactively-by-user', feedback: RULE }, 'host_policy'),
    ],
  ])('exclude %s', async (_, addAnswer) => {
    expect(await mineTurnTexts(addAnswer(createOpenSession()))).toEqual([]);
  });
});

describe('calls', () => {
  const startCommand = () => createOpenSession().call('bash', { command: 'make' });
  const hookContext = `\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\n${NOTES}`;

  test.each([
    ['a field', (session) => session.result('no rule', { shellExecution: { exitCode: 2 } })],
    ['the last line', (session) => session.result('no rule\n<shellId: 0 completed with exit code 2>')],
    ['a line before hook context', (session) => session.result(`no rule\n<exited with exit code 2>${hookContext}`)],
    [
      'a later poll, which is repeated',
      (session) =>
        session
          .result('<command started in background with shellId: 3>')
          .call('read_bash', { shellId: '3' })
          .result('no rule\n<shellId: 3 completed with exit code 2>')
          .call('read_bash', { shellId: '3' })
          .result('\n<shellId: 3 completed with exit code 2>'),
    ],
  ])('fail with the exit code in %s', async (_, addResult) => {
    const { calls } = await mineSessions(addResult(startCommand()));
    expect(calls).toMatchObject([{ tool: 'Bash', input: 'make', outcome: 'failed', error: 'Exit code 2\nno rule' }]);
  });

  test('succeed when they print a status line themselves', async () => {
    const session = startCommand().result('<exited with exit code 2>\n<shellId: 0 completed with exit code 0>');
    expect((await mineSessions(session)).calls).toMatchObject([{ outcome: 'ok', error: null }]);
  });

  test.each([
    ['are still running', (session) => session.result('<command with shellId: 4 moved to background by the user.>')],
    ['are dismissed at the permission prompt', (session) => session.answerPermission({ kind: 'cancelled' })],
  ])('have no outcome if they %s', async (_, addResult) => {
    expect((await mineSessions(addResult(startCommand()))).calls).toEqual([]);
  });

  test('of a patch are one per file, as in a hook', async () => {
    const patch = '*** Begin Patch\n*** Update File: a.ts\n*** Update File: b.ts\n*** End Patch';
    const { calls } = await mineSessions(createOpenSession().call('apply_patch', patch).result('Modified 2 files'));
    expect(calls).toMatchObject([
      { tool: 'Edit', input: 'a.ts' },
      { tool: 'Edit', input: 'b.ts' },
    ]);
    const payload = { hook_event_name: 'PreToolUse', session_id: 's1', cwd: '/shop', tool_name: 'Edit' };
    const event = copilot.hooks.parseEvent({ ...payload, tool_input: patch }, {});
    expect(event.call).toMatchObject({ tool: 'Edit', input: 'a.ts\nb.ts' });
  });

  test('of a subagent are mined with the session', async () => {
    const session = createOpenSession()
      .call('view', { path: 'a.ts' }, SUBAGENT)
      .error('failure', 'Path does not exist');
    expect((await mineSessions(session)).calls).toMatchObject([
      { tool: 'Read', input: 'a.ts', outcome: 'failed', session: session.id },
    ]);
  });

  test("exclude Dreaming's refusals and requests", async () => {
    const session = startCommand()
      .error('denied', `Denied by preToolUse hook: ${NOTES}`)
      .event('hook.end', { output: { decision: 'block', reason: NOTES } })
      .user(NOTES);
    const { calls, evidence } = await mineSessions(session);
    expect(calls).toMatchObject([{ outcome: 'refused', error: GUARD_REFUSAL_EXCERPT }]);
    expect(evidence).toEqual([]);
  });
});

describe('sessions', () => {
  test('a fork yields only its own turns', async () => {
    const parent = createCopilotSession().user('fix the parser').say('Fixed.');
    const fork = createCopilotSession({ at: getTimeAfterDays(-0.4) });
    fork.rows.push(...parent.rows.slice(1));
    expect(await mineTurnTexts(fork.resume().user(RULE))).toEqual([RULE]);
  });

  test('a rewind retracts a turn that was already mined', async () => {
    const sandbox = createSandbox();
    const session = createCopilotSession().user('fix the parser').say('Fixed.');
    const retainedCount = session.rows.length;
    session.user(RULE).say('Noted.').save(sandbox);
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toContain(RULE);
    session.rows.length = retainedCount;
    session.event('session.info', { infoType: 'rewind' }).save(sandbox);
    await runMineStep(sandbox);
    expect(listQueuedTurns(sandbox)).toEqual(['fix the parser']);
  });

  test('an unknown schema version is a yellow problem that names the client', async () => {
    const sandbox = createSandbox();
    createCopilotSession({ version: 2 }).user(RULE).say('Noted.').save(sandbox);
    expect((await runMineStep(sandbox)).problems).toMatchObject([
      { code: 'schema_drift', severity: 'yellow', message: expect.stringContaining('Copilot CLI') },
    ]);
  });

  test("a file that the agent wrote into the session's directory is not read", async () => {
    const sandbox = createSandbox();
    const path = createOpenSession().say('Done.').save(sandbox);
    writeFile(join(path, '../files/events.jsonl'), createCopilotSession().user(RULE).text());
    expect(listProblemCodes(await runMineStep(sandbox))).toEqual([]);
    expect(listQueuedTurns(sandbox)).toEqual([]);
  });

  test('records in an excluded directory are dropped until the session leaves it', async () => {
    const sandbox = createSandbox({ exclude_projects: ['bank'] });
    createOpenSession()
      .event('session.context_changed', { cwd: '/home/dev/bank' })
      .user('rotate the vault')
      .event('session.context_changed', { cwd: '/home/dev/shop', branch: 'fix' })
      .user(RULE)
      .save(sandbox);
    await runMineStep(sandbox);
    expect([...readActivity(sandbox.home)]).toMatchObject([{ text: 'ok' }, { text: RULE, branch: 'fix' }]);
  });
});

test('the instruction files are those from the repository root down, without rules for particular paths', () => {
  const sandbox = createSandbox();
  const loadedPaths = [
    '.copilot/copilot-instructions.md',
    'shop/.github/copilot-instructions.md',
    'shop/CLAUDE.md',
    'shop/api/AGENTS.md',
    'shop/.github/instructions/style/all.instructions.md',
    'shop/.claude/rules/all.md',
  ];
  for (const path of [...loadedPaths, 'AGENTS.md', '.claude/CLAUDE.md', 'shop/web/AGENTS.md'])
    writeFile(join(sandbox.root, path), path);
  writeFile(join(sandbox.root, 'shop/.github/instructions/sql.instructions.md'), '---\napplyTo: "*.sql"\n---\nsql');
  mkdirSync(join(sandbox.root, 'shop/.git'));
  const instructions = copilot.hooks.readInstructions(sandbox.context(), join(sandbox.root, 'shop/api'));
  expect(instructions.map(({ text }) => text).filter(Boolean)).toEqual(loadedPaths);
});
