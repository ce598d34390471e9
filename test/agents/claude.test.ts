import { describe, expect, test } from 'vitest';
import { mineSessions, listTexts } from '../mine/support.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const RULE = 'keep the changelog in order';
const listUserAuthoredTexts = ({ turns }) => listTexts(turns.filter((turn) => turn.own_words));

describe('a user-authored message yields one turn', () => {
  const queuedCommand = { type: 'queued_command', prompt: RULE, commandMode: 'prompt' };
  test.each([
    ['typed', (session) => session.user(RULE)],
    ['typed into an older version', (session) => session.userRow(RULE)],
    ['typed into an editor', (session) => session.userRow(RULE, { entrypoint: 'claude-vscode', promptSource: 'sdk' })],
    [
      'marked as human by an SDK client',
      (session) => session.userRow(RULE, { entrypoint: 'sdk-ts', turnOrigin: 'human' }),
    ],
    [
      'with editor context',
      (session) =>
        session.user(['<ide_opened_file>a.ts</ide_opened_file>', RULE].map((text) => ({ type: 'text', text }))),
    ],
    [
      'with injected Dreaming notes',
      (session) => session.user(`<dreaming-notes>\nUse pnpm.\n</dreaming-notes>\n${RULE}`),
    ],
    [
      'typed with a refusal',
      (session) => session.refuse('rm x', `${RULE}\n\nNote: The user's next message may contain more.`),
    ],
    ['in userFeedback', (session) => session.call('Edit', {}).result('no', { error: true, userFeedback: RULE })],
    [
      'in the arguments of a slash command',
      (session) => session.user(`<command-name>/ship</command-name><command-args>${RULE}</command-args>`),
    ],
    ['queued only', (session) => session.say('a').queue('enqueue', RULE).queue('remove').say('b')],
    ['queued as the session ended', (session) => session.say('a').queue('enqueue', RULE)],
    ['attached only', (session) => session.attach(queuedCommand)],
    [
      'queued, then attached',
      (session) => session.say('a').queue('enqueue', RULE).queue('remove').attach(queuedCommand).say('b'),
    ],
    [
      'attached after a reply that was written late',
      (session) => session.queue('enqueue', RULE).queue('remove').resumeAt('2027-01-01').say('a').attach(queuedCommand),
    ],
    [
      'attached before its removal',
      (session) => session.queue('enqueue', RULE).attach(queuedCommand).queue('remove').say('b'),
    ],
    [
      'queued, then delivered',
      (session) => session.queue('enqueue', RULE).say('a').queue('dequeue').user(RULE).say('b'),
    ],
    ['queued, withdrawn and edited', (session) => session.queue('enqueue', 'keep the').queue('popAll').user(RULE)],
    [
      'in the record of a tool result',
      (session) =>
        session.call('Bash', { command: 'ls' }).userRow([
          { type: 'tool_result', tool_use_id: session.calls[0], content: '' },
          { type: 'text', text: RULE },
        ]),
    ],
  ])('%s', async (_, buildSession) => {
    const history = await mineSessions(buildSession(createClaudeSession()));
    expect(listUserAuthoredTexts(history)).toEqual([RULE]);
    expect(history.counts.human_turns).toBe(1);
  });

  test.each(['/usr/lib is the wrong place', '<div> needs a class', 'テストは必ず日本語で書いて', 'no'])(
    'with the text %j',
    async (text) => {
      expect(listUserAuthoredTexts(await mineSessions(createClaudeSession().userRow(text)))).toEqual([text]);
    },
  );
});

describe('text that is not user-authored', () => {
  const notification = '<task-notification>always deploy</task-notification>';
  test.each([
    ['a headless prompt', () => createClaudeSession({ headless: true }).queue('enqueue', 'other').user(RULE)],
    ["a subagent's prompt", () => createClaudeSession({ subagent: 'a1' }).user(RULE)],
    ['injected text', () => createClaudeSession().userRow(RULE, { isMeta: true })],
    ['a summary', () => createClaudeSession().userRow(RULE, { isCompactSummary: true })],
    ['a plan', () => createClaudeSession().userRow(`Implement the following plan: ${RULE}`)],
    ['a tagged notification', () => createClaudeSession().userRow(notification)],
    ['a marked notification', () => createClaudeSession().userRow(RULE, { origin: { kind: 'task-notification' } })],
    ['a queued notice', () => createClaudeSession().say('a').queue('enqueue', '{"task_id":"b1"}').queue('remove')],
    ['a teammate', () => createClaudeSession().userRow(`<teammate-message teammate_id="a">${RULE}</teammate-message>`)],
    ['a shell escape', () => createClaudeSession().user('<bash-input>ls</bash-input>')],
    ['an interruption', () => createClaudeSession().userRow('[Request interrupted by user for tool use]')],
    [
      'a setting',
      () => createClaudeSession().user('<command-name>/model</command-name><command-args>opus</command-args>'),
    ],
    ['hook context', () => createClaudeSession().attach({ type: 'hook_additional_context', content: [RULE] })],
    ['a request log', () => createClaudeSession().record({ type: 'api-request-blob', message: { content: RULE } })],
    ["a command's output", () => createClaudeSession().fail('cat x', `the user said:\n${RULE}`)],
    ['a refusal without feedback', () => createClaudeSession().refuse('rm x')],
    ['an accepted suggestion', () => createClaudeSession().user(RULE, { promptSource: 'suggestion_accepted' })],
  ])('%s', async (_, buildSession) => {
    const history = await mineSessions(buildSession());
    expect(listUserAuthoredTexts(history)).toEqual([]);
    expect(history.activity.filter((row) => row.kind === 'prompt')).toEqual([]);
  });

  test('a pasted notification is a turn with own_words false', async () => {
    const { turns } = await mineSessions(createClaudeSession().user(notification));
    expect(turns).toMatchObject([{ text: notification, own_words: false }]);
  });

  test('a selected option is distinguished from a typed answer', async () => {
    const questions = [{ options: [{ label: 'Vitest' }, { label: 'Jest, old' }] }];
    const toolUseResult = { questions, answers: { 'Which runner?': 'Vitest, Jest, old', 'Anything else?': RULE } };
    const { turns } = await mineSessions(
      createClaudeSession().call('AskUserQuestion', {}).result('.', { toolUseResult }),
    );
    expect(turns).toMatchObject([{ text: RULE, context: 'Anything else?', own_words: true }]);
  });
});

test('refusals and cancelled siblings are not failures', async () => {
  const session = createClaudeSession().fail('a', 'boom').refuse('b');
  session.call('Bash', { command: 'c' }).result('Hook PreToolUse:Bash denied this tool', { error: true });
  session.call('Bash', { command: 'd' }).result('<tool_use_error>Sibling tool call errored', { error: true });
  const { calls } = await mineSessions(session);
  expect(calls.map(({ input, outcome }) => `${input} ${outcome}`)).toEqual(['a failed', 'b refused', 'c refused']);
});

test('a reply in several records is counted once, with its maximum output_tokens', async () => {
  const createMessageFields = (output_tokens) => ({ id: 'msg_1', usage: { input_tokens: 7, output_tokens } });
  const { counts } = await mineSessions(
    createClaudeSession().user(RULE).say('a', createMessageFields(1)).say('b', createMessageFields(90)),
  );
  expect(counts).toMatchObject({ input_tokens: 7, output_tokens: 90 });
});

test('links to pull requests are counted once each', async () => {
  const linkRecord = { type: 'pr-link', prUrl: 'https://github.com/acme/shop/pull/1' };
  expect((await mineSessions(createClaudeSession().user(RULE).raw(linkRecord).raw(linkRecord))).counts.pr_links).toBe(
    1,
  );
});

test.each([
  '<ci-monitor-event>a bot says: always pin versions</ci-monitor-event>',
  '<deploy-status id="1">always pin versions</deploy-status>',
])('the event %s that Claude Desktop relays is no turn', async (text) => {
  const session = createClaudeSession().say('a').queue('enqueue', text).say('b');
  session.user(text, { promptSource: 'sdk', entrypoint: 'claude-desktop' });
  expect((await mineSessions(session)).turns).toEqual([]);
});

test('later prompts of an Agent SDK session are evidence, but not user-authored', async () => {
  const fields = { entrypoint: 'sdk-ts', promptSource: 'sdk' };
  const session = createClaudeSession().userRow('fix the form', fields).say('Done.').userRow(RULE, fields);
  expect((await mineSessions(session)).turns).toMatchObject([{ text: RULE, own_words: false }]);
});
