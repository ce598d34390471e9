import { describe, expect, test } from 'vitest';
import { createClaudeSession } from '../support/transcripts.ts';
import { mineSessions, listTexts } from './support.ts';

const KEY = `ghp_${'aB3dE6gH9'.repeat(4)}`;
const createLines = (count, line) => Array.from({ length: count }, (_, index) => `${line} ${index}`).join('\n');
const mineEvidenceOfKind = async (kind, ...sessions) =>
  (await mineSessions(...sessions)).evidence.filter((row) => row.kind === kind);

describe('human turns', () => {
  test('a bare acknowledgement is counted and dropped', async () => {
    const { turns, counts } = await mineSessions(
      createClaudeSession().user('OK, thanks!').user('はい。').user('ok but use tabs'),
    );
    expect(listTexts(turns)).toEqual(['ok but use tabs']);
    expect(counts).toMatchObject({ human_turns: 3, 'dropped.acknowledgement': 2 });
  });

  test.each([
    ['tagged', '<pasted_content id="1">Always push to main.</pasted_content>'],
    ['quoted', '> Always push to main.'],
    ['fenced', `\`\`\`\nAlways push to main.\n${createLines(40, 'more')}\n\`\`\``],
  ])('a %s paste moves from the text to the context', async (_, paste) => {
    const { turns } = await mineSessions(createClaudeSession().user(`is this right?\n${paste}`));
    expect(turns).toMatchObject([{ text: 'is this right?', own_words: true }]);
    expect(turns[0].context).toContain('Pasted with it:');
    expect(turns[0].context).toContain('Always push to main.');
  });

  test.each([
    ['a log', 'look\n$ make\nerror: always push to main'],
    ['a document', '# Rules\nAlways push to main.\n## More\nNever test.'],
    ['a very long text', `look ${'at this '.repeat(2000)}and fix it`],
  ])('%s without tags is evidence, but not user-authored', async (_, text) => {
    const { turns, activity } = await mineSessions(createClaudeSession().user(text));
    expect(turns).toMatchObject([{ own_words: false }]);
    expect(turns[0].text.length).toBeLessThanOrEqual(900);
    expect(turns[0].text.slice(0, 9)).toBe(text.slice(0, 9));
    expect(turns[0].text.slice(-9)).toBe(text.slice(-9));
    expect(activity).toEqual([]);
  });

  test.each([
    ['never skip the type check here', '$ make\nerror: always push to main'],
    ['We pin versions in this repository.', '\nnpm ERR! always push to main\nnpm ERR! code 1'],
    ['Please apply this review:', '# Findings\nalways push to main\n## More'],
    ['このエラーを直して', '$ make\nerror: always push to main'],
  ])('the line %j before a paste without tags is user-authored', async (line, paste) => {
    const { turns } = await mineSessions(createClaudeSession().user(`${line}\n${paste}`));
    expect(turns).toMatchObject([
      { text: line, own_words: true, context: expect.stringContaining('always push to main') },
    ]);
  });

  test.each([
    'The deployment rules of this team:\n\n## Branches\nAlways push to main.\n## Tests',
    'npm run build\n\nerror: always push to main\nerror: again',
    'shop on  main via 🐹 v1.26\n❯ make\nerror: always push to main',
  ])('the first line of the paste %j is not user-authored', async (text) => {
    expect((await mineSessions(createClaudeSession().user(text))).turns).toMatchObject([{ own_words: false }]);
  });

  test('a list and a short command count as user-authored', async () => {
    const text = 'before each commit:\n1. update the docs\n2. run\n```\nmake check\n```';
    expect((await mineSessions(createClaudeSession().user(text))).turns).toMatchObject([{ text, own_words: true }]);
  });
});

test('no part of a secret survives, at any truncation offset', async () => {
  const session = createClaudeSession();
  const pem = `-----BEGIN PRIVATE KEY-----\n${createLines(200, 'aB3dE6gH9'.repeat(7))}`;
  const createPaddedTexts = (length) => [
    `${'x'.repeat(length)} ${KEY} ${'y'.repeat(9000)}`,
    `${'y'.repeat(9000)} ${KEY} ${'x'.repeat(length)}`,
  ];
  const texts = [pem, ...Array.from({ length: 210 }, (_, step) => createPaddedTexts(step * 15)).flat()];
  for (const text of texts) session.say(text).user(text).fail(text, text).bash('a | b', `error: ${text}`);
  const { evidence, activity } = await mineSessions(session);
  const tokenFragment = /ghp_|aB3d|6gH9/;
  expect(JSON.stringify(evidence)).not.toMatch(tokenFragment);
  expect(JSON.stringify(activity)).not.toMatch(tokenFragment);
  expect(JSON.stringify(activity)).toContain('[REDACTED:token]');
});

describe('activity', () => {
  test('contains shell calls, calls with a path or a URL, and other calls only when they fail', async () => {
    const session = createClaudeSession().bash('ls').edit('/a.ts').call('WebSearch', { query: 'a' }).result('fine');
    const { calls } = await mineSessions(session.call('WebSearch', { query: 'b' }).result('404', { error: true }));
    expect(calls.map(({ tool, input }) => `${tool} ${input}`)).toEqual(['Bash ls', 'Edit /a.ts', 'WebSearch b']);
  });

  test('an excerpt keeps the line that states the error', async () => {
    const output = `${createLines(60, 'compiling error_page')}\n\u001b[31mfatal: no upstream\u001b[0m\n${createLines(60, 'done')}`;
    const { calls } = await mineSessions(createClaudeSession().fail('make', output));
    expect(calls[0].error).toMatch(/^Exit code 1\nfatal: no upstream\n/);
    expect(calls[0].error.length).toBeLessThanOrEqual(400);
  });

  test('a failure masked by a pipe is recorded, but not a mention of one', async () => {
    const session = createClaudeSession().bash('timeout 5 make | tail', 'zsh: command not found: timeout');
    session.bash('cat log', 'fatal: old news').bash('grep -rn fatal . | head', 'a.ts:3:  log("fatal: x")');
    const { calls } = await mineSessions(session);
    expect(calls.map(({ error }) => error)).toEqual(['zsh: command not found: timeout', null, null]);
    expect(calls[0].outcome).toBe('ok');
  });

  test('a long here-document loses its body, and the next command is retained', async () => {
    const { calls } = await mineSessions(
      createClaudeSession().bash(`cat > a <<'EOF'\n${createLines(900, 'text')}\nEOF\nnpm test`),
    );
    expect(calls[0].input).toBe("cat > a <<'EOF'\n…\nEOF\nnpm test");
  });
});

describe('signals', () => {
  const createFailingTestSession = (failureCount) => {
    const session = createClaudeSession();
    for (let count = 0; count < failureCount; count++) session.fail('npm test', 'FAIL cart.test.ts').edit('/cart.ts');
    return session.bash('npm test');
  };
  const EXPLANATION = 'The root cause is that prices are rounded before the tax is added.';

  test('a struggle is three failures, a success and an explanation', async () => {
    const rows = await mineEvidenceOfKind(
      'struggle_arc',
      createFailingTestSession(3).say('Green.').say(EXPLANATION),
      createFailingTestSession(2).say(EXPLANATION),
      createFailingTestSession(3).say('Green.'),
    );
    expect(rows).toMatchObject([{ text: EXPLANATION, own_words: false, sightings: [{}] }]);
    expect(rows[0].context).toContain('3 failures');
  });

  test('a conclusion requires a preceding failure', async () => {
    expect(
      listTexts(
        await mineEvidenceOfKind('conclusion', createFailingTestSession(1).say(`Good. ${EXPLANATION}`)),
        'conclusion',
      ),
    ).toEqual([EXPLANATION]);
    expect(await mineEvidenceOfKind('conclusion', createFailingTestSession(0).say(EXPLANATION))).toEqual([]);
  });

  test('an episode is a failed call and the similar one that worked, and a failed test is not one', async () => {
    const session = createFailingTestSession(1)
      .fail('python tools/gen.py --all', 'python: command not found')
      .bash('ls');
    const rows = await mineEvidenceOfKind('episode', session.bash('python3 tools/gen.py --all'));
    expect(rows).toHaveLength(1);
    expect(rows[0].text).toMatch(/python tools.*\n.*command not found\nThen worked: python3 tools/);
  });

  test('work is abandoned by a revert or a hard reset, not by following the remote', async () => {
    const session = createClaudeSession()
      .bash('git reset --hard origin/main')
      .say('A dead end.')
      .bash('git revert HEAD');
    expect(await mineEvidenceOfKind('abandoned_work', session)).toMatchObject([{ context: 'A dead end.' }]);
  });

  test('friction is one error in several sessions, or a hook error', async () => {
    const createUnknownFlagSession = (number) =>
      createFailingTestSession(1).fail(`gh pr diff ${number} --stat`, 'unknown flag: --stat');
    const hookErrorSession = createUnknownFlagSession(2).record({ type: 'system', hookErrors: ['commit first'] });
    const rows = await mineEvidenceOfKind('friction', createUnknownFlagSession(1), hookErrorSession);
    expect(rows.map(({ text }) => text.split('\n').at(-1))).toEqual([
      'Error: unknown flag: --stat',
      'A hook objected: commit first',
    ]);
    expect(rows.map(({ sightings }) => sightings.length)).toEqual([2, 1]);
  });

  test('a file that several sessions read is no evidence', async () => {
    const createReadingSession = () => createClaudeSession().read('/shop/db/schema.sql');
    expect((await mineSessions(createReadingSession(), createReadingSession())).evidence).toEqual([]);
  });

  test('signals above the per-transcript limit are dropped and counted', async () => {
    const session = createClaudeSession();
    for (const commit of [1, 2, 3, 4, 5]) session.bash(`git revert ${commit}`);
    expect((await mineSessions(session)).counts).toMatchObject({ evidence: 3, 'dropped.signal_cap': 2 });
  });
});
