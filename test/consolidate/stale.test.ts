import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { applyConsolidation } from '../../lib/consolidate/apply.ts';
import { seedLearnings } from '../support/builders.ts';
import { readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createConsolidationSandbox } from './support.ts';

test('a learning that the user contradicted is stale, and the reason cites the journal entry', async () => {
  const sandbox = createConsolidationSandbox(['Issues are tracked in the Linear project X.', 'Keep commits small.']);
  const [{ id }] = sandbox.seededLearnings;
  await sandbox.json('contradict', id, '--reason', 'moved to Jira');
  const [proposal, ...rest] = await sandbox.detectProposals('stale');
  expect(rest).toEqual([]);
  expect(proposal).toMatchObject({ kind: 'deprecate', targets: [{ id }] });
  expect(proposal.justification).toMatch(/journal entry 3\): moved to Jira/);
  sandbox.editLearning(id, { content: 'Issues are tracked in Jira.' });
  expect(await sandbox.detectProposals('stale')).toEqual([]);
});

test.each([
  ['Track issues in Linear.', 'We no longer use Linear, it all moved to Jira.', 'deprecate'],
  ['Use yarn for installs.', 'we switched from yarn to pnpm last week', 'deprecate'],
  ['Always squash commits before merging.', 'From now on, don’t squash commits before merging.', 'deprecate'],
  ['The API port is 3000.', 'The API port is now 8080.', 'deprecate'],
  ['Use npm to install packages.', "Don't use npm here, use pnpm", 'contradict'],
  ['Never push to main.', 'push to main', undefined],
  ['Use npm to install packages.', "don't use npm for now", undefined],
  ['Use npm to install packages.', "why don't we use pnpm instead of npm?", undefined],
  ['Use npm to install packages.', 'never use npm install -g', undefined],
  ['Use pnpm, not npm.', 'never use npm', undefined],
  ['Make sure the tests pass.', 'the tests no longer pass', undefined],
  ['Never push to main.', "Remember: always test. Don't ever push to main", undefined],
  ['Avoid global state.', 'Never use global state.', undefined],
])('"%s", then "%s": %s', async (learning, prompt, kind) => {
  const sandbox = createConsolidationSandbox([learning]);
  sandbox.setClock(1);
  sandbox.recordPrompt(prompt);
  const proposals = await sandbox.detectProposals('stale');
  expect(proposals).toMatchObject(kind ? [{ kind, evidence: [{ text: prompt, own_words: true }] }] : []);
});

test('a correction counts once, only after the learning, and only within the window', async () => {
  const sandbox = createConsolidationSandbox();
  sandbox.recordPrompt('never use yarn');
  sandbox.setClock(1);
  seedLearnings(sandbox.context(), ['Use yarn for installs.', 'Use grunt for builds.']);
  sandbox.setClock(2);
  sandbox.recordPrompt("don't use grunt");
  sandbox.setClock(5);
  expect((await sandbox.runConsolidation({ since: '24h' })).diff.proposals).toEqual([]);
  expect(await sandbox.detectProposals()).toMatchObject([{ kind: 'contradict' }]);
  applyConsolidation(sandbox.context(), 'latest');
  expect(await sandbox.detectProposals()).toEqual([]);
});

test('a later learning deprecates its negation, but not a learning that differs only in a number', async () => {
  const sandbox = createConsolidationSandbox(['Always rebase feature branches.', 'Worker 1 reads the queue.']);
  sandbox.setClock(3);
  const [later] = seedLearnings(sandbox.context(), ['Never rebase feature branches.', 'Worker 2 reads the queue.']);
  expect(await sandbox.detectProposals('stale')).toMatchObject([
    { targets: [{ id: sandbox.seededLearnings[0].id }], cites: [later.id] },
  ]);
});

test('learnings that were imported together retire each other only when one announces the change', async () => {
  const sandbox = createConsolidationSandbox([
    'Rebase branches.',
    'Never rebase branches.',
    'We no longer use Linear.',
    'File bugs in Linear.',
  ]);
  expect(await sandbox.detectProposals('stale')).toMatchObject([{ targets: [{ id: sandbox.seededLearnings[3].id }] }]);
});

test('an inferred learning never makes a user-stated one stale', async () => {
  const sandbox = createConsolidationSandbox([{ content: 'Always rebase feature branches.', source: 'user-stated' }]);
  sandbox.setClock(3);
  seedLearnings(sandbox.context(), ['Never rebase feature branches.']);
  expect(await sandbox.detectProposals('stale')).toEqual([]);
});

test('a missing path makes a learning stale, and an inconclusive check does not', async () => {
  const sandbox = createConsolidationSandbox([
    'Deploy with scripts/deploy.sh.',
    'Seed data comes from `tools/seed.py`.',
    'Routes live in src/routes.ts.',
    'Secrets are read from local/keys.json.',
    'The bundle is dist/main.js.',
    'Do not look for config/app.yml.',
    'Rebase on origin/main, send application/json, see https://example.org/a/b.html and ../other/file.txt.',
    'Read linked/notes.md first.',
  ]);
  const projectDirectory = join(sandbox.root, 'shop');
  const runGit = (...args) =>
    execa('git', ['-c', 'user.name=t', '-c', 'user.email=t@t', ...args], {
      cwd: projectDirectory,
      env: sandbox.env,
      extendEnv: false,
    });
  writeFile(join(projectDirectory, 'scripts/deploy.sh'), '');
  writeFile(join(projectDirectory, 'packages/api/src/routes.ts'), '');
  writeFile(join(projectDirectory, '.gitignore'), 'local/\n');
  symlinkSync(sandbox.home.root, join(projectDirectory, 'linked'));
  for (const commandLine of ['init', 'add .', 'commit -m one', 'rm scripts/deploy.sh', 'commit -m two'])
    await runGit(...commandLine.split(' '));
  sandbox.registerProjectDirectory(projectDirectory);
  const before = readDirectoryFiles(projectDirectory);

  expect(await sandbox.detectProposals('stale')).toMatchObject([
    {
      targets: [{ id: sandbox.seededLearnings[0].id }],
      confidence: 8,
      justification: expect.stringContaining('scripts/deploy.sh'),
    },
    { targets: [{ id: sandbox.seededLearnings[1].id }], confidence: 6 },
  ]);
  expect(readDirectoryFiles(projectDirectory)).toEqual(before);
  rmSync(projectDirectory, { recursive: true });
  expect(await sandbox.detectProposals('stale')).toEqual([]);
});
