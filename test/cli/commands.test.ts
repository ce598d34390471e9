import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toProposalTarget } from '../../lib/domain/proposal.ts';
import { addLearning, editLearning, recordVerdict } from '../../lib/operations/manual-edits.ts';
import { searchLearnings } from '../../lib/operations/search.ts';
import { restoreLearning, revertBatch, vetoLearning } from '../../lib/operations/undo-commands.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { createInferredQuotes, createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';

const FILLER_CONTENTS = ['a1', 'a2', 'a3', 'a4', 'a5'].map((name) => `Filler ${name}.`);

describe('manual edits', () => {
  test("add is live immediately in the current directory's project, redacted, and found by an id prefix", async () => {
    const sandbox = createIntegrationSandbox();
    const cwd = join(sandbox.root, 'my shop');
    mkdirSync(cwd);
    const added = await sandbox.start('dream', ['add', 'Log in with DB_PASSWORD=hunter2', '--type', 'tool', '--json'], {
      cwd,
    });
    const { id } = JSON.parse(added.stdout);
    expect(await sandbox.json('list')).toMatchObject([
      { id, project: 'my-shop', type: 'tool', content: 'Log in with DB_PASSWORD=[REDACTED:secret]' },
    ]);
    await sandbox.json('verify', id.slice(0, 4));
    await sandbox.json('contradict', id.slice(0, 4).toUpperCase());
    expect(await sandbox.json('show', id)).toMatchObject({ uses: 1, contradictions: 1, effective_confidence: 7.8 });
    await sandbox.json('deprecate', id, '--reason', 'moved to the vault');
    expect(await sandbox.json('list')).toEqual([]);
    expect((await sandbox.json('list', '--all'))[0].state).toBe('deprecated');
    expect((await sandbox.dream('history', id)).stdout).toMatch(
      /learned[^]*confirmed[^]*doubted[^]*retired[^]*moved to the vault/,
    );
  });

  test.each([
    [['add', 'x'.repeat(2001)], /at most 2000 characters, got 2001/],
    [['add', ' '], /empty/],
    [['add', 'a', '--trigger', '{"kind":"regex","value":".*"}'], /trigger cannot be used/],
    [['add', 'a', '--trigger', '{'], /not valid JSON/],
    [['add', 'a', '--guard', 'on'], /needs a trigger/],
    [['add', 'a', '--confidence', '11'], /confidence/],
    [['show', 'abc'], /starts 2 ids: abc1, abc2/],
    [['veto', 'nope'], /No learning has the id nope/],
    [['digest', '2027-02-30'], /to be a date in YYYY-MM-DD format, got "2027-02-30"/],
  ])('%j fails with a message and changes nothing', async (args, message) => {
    const sandbox = createIntegrationSandbox();
    sandbox.seedLearnings({ id: 'abc1', content: 'One.' }, { id: 'abc2', content: 'Two.' });
    const { exitCode, stderr, stdout } = await sandbox.dream(...args, '--json');
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(message);
    expect(JSON.parse(stdout).error.message).toMatch(message);
    expect(sandbox.getStore().transactions).toHaveLength(2);
  });

  test('search ranks rare words first, in any script, and omits non-matching learnings', () => {
    const sandbox = createIntegrationSandbox();
    sandbox.seedLearnings('Run the tests.', 'Run migrations first.', 'テストは必ず実行する', 'Unrelated.', {
      content: 'Run it.',
      project: 'blog',
    });
    const searchContents = (query) =>
      searchLearnings(sandbox.context(), query, { project: 'shop' }).map(({ content }) => content);
    expect(searchContents('running MIGRATION run')).toEqual(['Run migrations first.', 'Run the tests.']);
    expect(searchContents('テスト')).toEqual(['テストは必ず実行する']);
  });

  test('an edit cancels a deprecation that is pending activation', async () => {
    const sandbox = createIntegrationSandbox();
    const [target] = sandbox.seedLearnings('Doomed.', ...FILLER_CONTENTS);
    await sandbox.integrateDrafts({
      kind: 'deprecate',
      targets: [toProposalTarget(target)],
      lesson: null,
      evidence: createInferredQuotes('a', 'b'),
    });
    editLearning(sandbox.context(), target.id, { content: 'Saved.' });
    sandbox.setClock(2);
    expect(sandbox.listLiveContents()).toEqual([...FILLER_CONTENTS, 'Saved.']);
  });

  test('editing a successor that is pending activation supersedes its target immediately', async () => {
    const sandbox = createIntegrationSandbox();
    const [target] = sandbox.seedLearnings('Use port 80.');
    await sandbox.integrateDrafts({
      kind: 'supersede',
      targets: [toProposalTarget(target)],
      lesson: createContent('Use port 81.'),
    });
    editLearning(sandbox.context(), sandbox.getStore().getHead(target.id).superseded_by, { content: 'Use port 82.' });
    expect(sandbox.listLiveContents()).toEqual(['Use port 82.']);
  });
});

describe('proposals', () => {
  test('apply is live immediately, reject is final, and neither can be repeated', async () => {
    const sandbox = createIntegrationSandbox({ enabled: 'off' });
    const [accepted, rejected] = sandbox.saveDrafts(
      {},
      { lesson: createContent('Skip the tests.'), evidence: [createQuote('s2')] },
    );
    expect((await sandbox.dream('proposals')).stdout).toMatch(/Use pnpm, not npm[^]*you: “use pnpm here/);
    await sandbox.json('apply', accepted.id.slice(0, 6));
    await sandbox.json('reject', rejected.id);
    expect(sandbox.listLiveContents()).toEqual(['Use pnpm, not npm.']);
    expect(await sandbox.json('proposals')).toEqual([]);
    expect((await sandbox.dream('apply', rejected.id)).stderr).toContain('was rejected already');
    sandbox.configure({ optimistic_integration: { enabled: 'active' } });
    expect(
      await sandbox.integrateDrafts({
        lesson: createContent('Running checks is optional.'),
        evidence: [createQuote('s2')],
      }),
    ).toEqual(['refused_before']);
  });

  test('why prints the quotes, sessions, scores, run and prompt hash', async () => {
    const sandbox = createIntegrationSandbox();
    await sandbox.integrateDrafts({ confidence: 7 });
    const { stdout } = await sandbox.dream('why', sandbox.getStore().listHeads()[0].id);
    for (const expectedText of ['use pnpm here, not npm', 'session s1', 'score 0.88', 'run run-1', 'prompt abc123'])
      expect(stdout).toContain(expectedText);
  });

  test('dream-close-backlog plans first, then closes each old proposal with a reason', async () => {
    const sandbox = createIntegrationSandbox({ enabled: 'off' });
    const createTriggerProposal = (value) => ({
      producer: 'import',
      lesson: createContent(`About ${value}`, { trigger: { kind: 'regex', value } }),
    });
    sandbox.saveDrafts({}, createTriggerProposal('((('), createTriggerProposal('yarn add'));
    sandbox.setClock(3);
    sandbox.saveDrafts({ lesson: createContent('Fresh.') });
    const runCloseBacklog = async (...args) =>
      JSON.parse((await sandbox.start('dream-close-backlog', [...args, '--json'])).stdout);
    const counts = { expired: 1, trigger_invalid: 1, trigger_unverified: 1 };
    expect(await runCloseBacklog()).toMatchObject({ applied: false, counts, left: 1 });
    expect(await runCloseBacklog('--apply')).toMatchObject({ applied: true, counts });
    expect((await runCloseBacklog('--apply')).proposals).toEqual([]);
    expect(await sandbox.json('proposals')).toMatchObject([{ lesson: { content: 'Fresh.' } }]);
  });
});

describe('undo commands', () => {
  test.each(['supersede', 'deprecate'])('a veto of a %s restores the learning exactly', async (kind) => {
    const sandbox = createIntegrationSandbox();
    const [target] = sandbox.seedLearnings('Use port 80.', ...FILLER_CONTENTS);
    const before = sandbox.getStore().listVisible();
    const change = {
      kind,
      targets: [toProposalTarget(target)],
      lesson: createContent('Use port 81.'),
      evidence: createInferredQuotes('a', 'b'),
    };
    await sandbox.integrateDrafts(change);
    sandbox.setClock(2);
    expect(sandbox.getStore().listVisible()).not.toEqual(before);
    vetoLearning(sandbox.context(), target.id);
    expect(sandbox.getStore().listVisible()).toEqual(before);
    expect(await sandbox.integrateDrafts(change)).toEqual(['refused_before']);
  });

  test('a vetoed learning stays blocked until the user restates it or restores it', async () => {
    const sandbox = createIntegrationSandbox({ dwell_hours: 0 });
    await sandbox.integrateDrafts({});
    const [learning] = sandbox.getStore().listHeads();
    await sandbox.integrateDrafts({
      kind: 'verify',
      targets: [toProposalTarget(learning)],
      lesson: null,
      evidence: [createQuote('s2')],
    });
    const before = sandbox.getStore().listVisible();
    await sandbox.json('veto', learning.id);
    sandbox.setClock(1);
    expect(sandbox.listLiveContents()).toEqual([]);
    expect(await sandbox.integrateDrafts({ evidence: createInferredQuotes('x', 'y') })).toEqual(['refused_before']);
    await sandbox.json('restore', learning.id);
    expect(sandbox.getStore().listVisible()).toEqual(before);
    await sandbox.json('veto', learning.id);
    expect(await sandbox.integrateDrafts({ evidence: [createQuote('s3', { at: getTimeAfterDays(1.5) })] })).toEqual([
      'applied',
    ]);
  });

  test('a veto of one local learning does not block another with similar content', async () => {
    const sandbox = createIntegrationSandbox();
    const createMissingCommandProposal = (program) => ({
      producer: 'local',
      lesson: createContent(`\`${program}\` has failed with "command not found".`, {
        mistake: { kind: 'phrase_set', value: [`${program}: command`] },
      }),
      evidence: createInferredQuotes(`${program}1`, `${program}2`),
    });
    await sandbox.integrateDrafts(createMissingCommandProposal('tree'));
    vetoLearning(sandbox.context(), sandbox.getStore().listHeads()[0].id);
    expect(
      await sandbox.integrateDrafts(createMissingCommandProposal('fzf'), {
        ...createMissingCommandProposal('tree'),
        evidence: createInferredQuotes('c', 'd'),
      }),
    ).toEqual(['applied', 'refused_before']);
  });

  test('revert fails while a later edit depends on the batch, and names the transaction to revert first', async () => {
    const sandbox = createIntegrationSandbox({ dwell_hours: 0 });
    await sandbox.integrateDrafts({}, { lesson: createContent('Second.'), evidence: [createQuote('s2')] });
    const [{ batch }] = (await sandbox.json('review')).batches;
    editLearning(sandbox.context(), sandbox.getStore().listHeads()[0].id, { content: 'Mine now.' });
    addLearning(sandbox.context(), { project: 'shop', content: 'Unrelated.' });
    const failedRevert = await sandbox.dream('revert', batch);
    expect(failedRevert.exitCode).toBe(1);
    expect(sandbox.listLiveContents()).toHaveLength(3);
    revertBatch(sandbox.context(), /dream revert (\w+)/.exec(failedRevert.stderr)[1]);
    await sandbox.json('revert', batch);
    expect(sandbox.listLiveContents()).toEqual(['Unrelated.']);
  });

  test('restore reactivates a deprecated, a merged and a decayed learning', async () => {
    const sandbox = createIntegrationSandbox({ dwell_hours: 0 });
    const [deprecated, left, right] = sandbox.seedLearnings('Retired.', 'Lint first.', 'Always lint first.');
    recordVerdict(sandbox.context(), deprecated.id, 'deprecate');
    await sandbox.integrateDrafts({
      kind: 'merge',
      producer: 'consolidate',
      targets: [left, right].map(toProposalTarget),
      lesson: createContent('Lint first!'),
    });
    expect(sandbox.listLiveContents()).toEqual(['Lint first!']);
    for (const { id } of [deprecated, left]) restoreLearning(sandbox.context(), id);
    expect(sandbox.getStore().listVisible()).toEqual([deprecated, left, right]);
    sandbox.setClock(400);
    restoreLearning(sandbox.context(), right.id);
    expect(sandbox.listLiveContents()).toEqual(['Always lint first.']);
  });
});
