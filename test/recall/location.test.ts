import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hookAdapter } from '../../lib/agents/claude/hook-adapter.ts';
import { mergeQuotes } from '../../lib/domain/quote.ts';
import { findCommonScope } from '../../lib/domain/location-scope.ts';
import { exportBlock } from '../../lib/operations/export-block.ts';
import { explainLearning, formatExplanation } from '../../lib/operations/why.ts';
import { openStore } from '../../lib/learnings/store.ts';
import { runStep } from '../../lib/pipeline/step.ts';
import { registerProject } from '../../lib/projects/registry.ts';
import { prepareRecall } from '../../lib/recall/prepare.ts';
import { handleHookEvent } from '../../lib/recall/respond.ts';
import { createQuote, seedLearnings } from '../support/builders.ts';
import { createRepository } from '../support/git.ts';
import { createSandbox, getTimeAfterDays, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const CONTENT = 'Run `npm run build:server`.';

function createShop(config?) {
  const sandbox = createSandbox(config);
  const repository = createRepository(join(sandbox.root, 'shop'));
  registerProject(sandbox.home, repository.path);
  const deliver = async (directory = '.', fields = {}) => {
    const cwd = join(repository.path, directory);
    const event = {
      kind: 'start',
      event: 'SessionStart',
      session: crypto.randomUUID(),
      subagent: null,
      cwd,
      ...fields,
    };
    const response = await handleHookEvent(sandbox.context(), event, hookAdapter);
    return response.refusal ?? response.context ?? '';
  };
  const seedPitfall = (location, fields = {}) => {
    const evidence = ['s1', 's2'].map((session) => createQuote(session, { own_words: false, ...location }));
    return seedLearnings(sandbox.context(), [{ type: 'pitfall', content: CONTENT, evidence, ...fields }])[0];
  };
  return { sandbox, ...repository, deliver, seedPitfall };
}

test.each([
  ['packages/api', true],
  ['packages/api/src', true],
  ['.', true],
  ['packages/web', false],
  ['packages/api-docs', false],
])('a pitfall of packages/api at a session start in %s: delivered is %s', async (directory, expected) => {
  const { deliver, seedPitfall } = createShop();
  seedPitfall({ package: 'packages/api' });
  expect((await deliver(directory)).includes(`Seen only in packages/api: ${CONTENT}`)).toBe(expected);
});

test.each([
  ['.', 'npm run build', false],
  ['.', 'cd packages/api && npm run build', true],
  ['packages/web', 'cd ../api && npm run build', true],
  ['packages/web', 'cd src && npm run build', false],
  ['packages/api/src', 'npm run build', true],
])('in %s, the guard of packages/api on `%s`: refused is %s', async (directory, input, expected) => {
  const { deliver, seedPitfall } = createShop();
  seedPitfall(
    { package: 'packages/api' },
    { guard: true, trigger: { kind: 'command_prefix', value: 'npm run build' } },
  );
  const refusal = await deliver(directory, { kind: 'call', event: 'PreToolUse', call: { tool: 'Bash', input } });
  expect(refusal.includes(CONTENT)).toBe(expected);
});

test("a user's rule has no scope", async () => {
  const { deliver, seedPitfall } = createShop();
  seedPitfall({ package: 'packages/api', branch: 'fix' }, { source: 'user-stated' });
  expect(await deliver('packages/web')).toContain(CONTENT);
});

const deleteBranch = (git) => git('branch', '-D', 'fix');
const squashBranch = (git) => [git('merge', '--squash', 'fix'), git('commit', '-m', 'Squashed')];

test.each([
  ['left open', () => {}, false],
  ['abandoned', deleteBranch, false],
  ['merged', (git) => git('merge', '--no-edit', 'fix'), true],
  ['merged and deleted', (git) => [git('merge', '--no-edit', 'fix'), deleteBranch(git)], true],
  ['rebased', (git) => git('cherry-pick', 'main..fix'), true],
  ['squashed and deleted', (git) => [squashBranch(git), deleteBranch(git)], true],
])('a pitfall of a branch that was %s is delivered on main only if merged', async (_, finishBranch, expected) => {
  const { sandbox, git, commitFile, deliver, seedPitfall } = createShop();
  git('switch', '-c', 'fix');
  for (const name of ['a.txt', 'b.txt']) commitFile(name, name);
  seedPitfall({ branch: 'fix' });
  expect(await deliver()).toContain(CONTENT);
  git('switch', 'main');
  commitFile('c.txt', 'c');
  expect(await deliver()).toBe('');
  finishBranch(git);
  await prepareRecall(sandbox.context());
  expect((await deliver()).includes(CONTENT)).toBe(expected);
});

test('a branch without commits is not merged', async () => {
  const { sandbox, git, deliver, seedPitfall } = createShop();
  git('branch', 'fix');
  seedPitfall({ branch: 'fix' });
  await prepareRecall(sandbox.context());
  expect(await deliver()).toBe('');
});

test('`why` names the scope, and an export omits the learning', () => {
  const { sandbox, path, seedPitfall } = createShop();
  const { id } = seedPitfall({ package: 'packages/api', branch: 'fix' });
  const lines = formatExplanation(explainLearning(sandbox.context(), id), openStore(sandbox.context()));
  expect(lines.join('\n')).toContain('delivered only in packages/api, on the branch fix, until the branch is merged');
  expect(exportBlock(sandbox.context(), join(path, 'AGENTS.md'), {}).exportedCount).toBe(0);
});

test('the only quote from another branch is not evicted', () => {
  const quotes = Array.from({ length: 100 }, (_, day) =>
    createQuote(`s${day}`, { at: getTimeAfterDays(day), branch: day === 50 ? 'other' : 'fix' }),
  );
  expect(findCommonScope(mergeQuotes(quotes))).toEqual({});
});

test('a pitfall is learned although its command works in another package, and one failure elsewhere lifts the limit', async () => {
  const { sandbox, path, deliver } = createShop({ optimistic_integration: { enabled: 'active' } });
  const learnFromFailures = async (name, days) => {
    const cwd = join(path, 'packages', name);
    writeFile(join(cwd, 'package.json'), '{}');
    for (const day of days) {
      createClaudeSession({ cwd, at: getTimeAfterDays(day) })
        .user('Build it')
        .fail('npm run build', 'npm error Missing script: "build"')
        .bash('npm run build:server')
        .save(sandbox);
    }
    for (const step of ['mine', 'analyze', 'integrate']) await runStep(step, sandbox.stepContext());
    sandbox.setClock(days.at(-1) + 5);
  };
  writeFile(join(path, 'packages/web/package.json'), '{}');
  for (const day of [-1.5, -1, -0.5])
    createClaudeSession({ cwd: join(path, 'packages/web'), at: getTimeAfterDays(day) })
      .user('Build it')
      .bash('npm run build')
      .save(sandbox);
  await learnFromFailures('api', [-3, -2]);
  expect(await deliver('packages/api')).toContain('build:server');
  expect(await deliver('packages/web')).toBe('');
  await learnFromFailures('admin', [2]);
  expect(await deliver('packages/web')).toContain('build:server');
});

test('a script that a branch renamed is learned there, although it still works on main', async () => {
  const { sandbox, path, git, deliver } = createShop({ optimistic_integration: { enabled: 'active' } });
  const startSession = (day) => createClaudeSession({ cwd: path, at: getTimeAfterDays(day) }).user('Build it');
  for (const day of [-4, -3]) {
    const session = startSession(day)
      .fail('npm run build', 'npm error Missing script: "build"')
      .bash('npm run build:server');
    for (const row of session.rows) row.gitBranch = 'fix';
    session.save(sandbox);
    startSession(day + 2)
      .bash('npm run build')
      .save(sandbox);
  }
  for (const step of ['mine', 'analyze', 'integrate']) await runStep(step, sandbox.stepContext());
  sandbox.setClock(3);
  expect(await deliver()).toBe('');
  git('switch', '-c', 'fix');
  expect(await deliver()).toContain('build:server');
});
