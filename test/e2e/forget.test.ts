import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFakeModel } from '../support/fake-model.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, readDirectoryFiles } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const RULES = [
  { match: 'zebrafish', content: 'Name servers after the zebrafish.' },
  { match: 'changelog', content: 'Update the changelog.' },
];

async function createSandboxWithLearnings() {
  const sandbox = createSandbox({ optimistic_integration: { enabled: 'active', dwell_hours: 0 } });
  (await startModelServer(createFakeModel(RULES))).connect(sandbox);
  createClaudeSession({ id: 'secret-session' })
    .user('Always name servers after the zebrafish.')
    .say('The zebrafish it is.')
    .user('And the changelog, walrus!')
    .bash('echo narwhal')
    .save(sandbox);
  createClaudeSession({ id: 'plain-session' }).user('Keep the changelog current.').say('OK.').save(sandbox);
  createClaudeSession({ cwd: '/home/dev/blog' })
    .user('The changelog of the blog matters too.')
    .say('OK.')
    .save(sandbox);
  await sandbox.night();
  const findMatchingFiles = (pattern) =>
    Object.entries(readDirectoryFiles(sandbox.home.root)).flatMap(([path, text]) => (pattern.test(text) ? [path] : []));
  const listLearningSummaries = async () =>
    (await sandbox.json('list', '--all'))
      .map(({ project, content, sessions }) => `${project} ${content} ${sessions}`)
      .sort();
  expect(findMatchingFiles(/zebrafish/).length).toBeGreaterThan(3);
  return { sandbox, findMatchingFiles, listLearningSummaries };
}

test('a learning is erased with all its versions, and the journal still verifies', async () => {
  const { sandbox, findMatchingFiles, listLearningSummaries } = await createSandboxWithLearnings();
  const { id } = (await sandbox.json('search', 'zebrafish'))[0];
  await sandbox.json('edit', id, 'Fish names, such as zebrafish.');
  await sandbox.json('forget', id);
  expect(findMatchingFiles(/zebrafish/i)).toEqual([]);
  expect(await listLearningSummaries()).toEqual(['blog Update the changelog. 1', 'shop Update the changelog. 2']);
  expect((await sandbox.json('doctor')).ok).toBe(true);
  expect((await sandbox.dream('digest')).stdout).toContain('Update the changelog');
});

test('a session is erased, learnings with other evidence are retained, and mining the transcript again restores nothing', async () => {
  const { sandbox, findMatchingFiles, listLearningSummaries } = await createSandboxWithLearnings();
  await sandbox.json('forget', '--session', 'secret');
  rmSync(join(sandbox.home.state, 'cursors.json'));
  sandbox.setClock(1);
  await sandbox.night();
  expect(findMatchingFiles(/zebrafish|walrus|narwhal/i)).toEqual([]);
  expect(await listLearningSummaries()).toEqual(['blog Update the changelog. 1', 'shop Update the changelog. 1']);
  expect((await sandbox.json('doctor')).ok).toBe(true);
});

test('a project is erased, and once excluded it is not mined again', async () => {
  const { sandbox, findMatchingFiles, listLearningSummaries } = await createSandboxWithLearnings();
  await sandbox.json('forget', '--project', 'shop');
  await sandbox.json('config', 'set', 'exclude_projects', '["Shop"]');
  createClaudeSession().user('Always mind the zebrafish.').say('OK.').save(sandbox);
  await sandbox.night();
  expect(findMatchingFiles(/zebrafish|walrus|narwhal|changelog current/i)).toEqual([]);
  expect(await listLearningSummaries()).toEqual(['blog Update the changelog. 1']);
  expect((await sandbox.json('doctor')).ok).toBe(true);
});
