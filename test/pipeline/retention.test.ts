import { readdirSync, readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { applyProposalAsUser } from '../../lib/operations/proposals.ts';
import { saveProposals } from '../../lib/proposals/storage.ts';
import { createContent, createTestProposal } from '../support/builders.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

test('retention compresses, then deletes, and retains a file with a pending proposal', async () => {
  const sandbox = createIntegrationSandbox();
  writeFile(join(sandbox.home.digests, '2027-01-04.md'), '# Dreaming digest, 2027-01-04\n');
  await sandbox.integrateDrafts({});
  sandbox.setClock(1);
  sandbox.saveDrafts({ lesson: createContent('Still waiting.') });
  sandbox.setClock(31);
  await sandbox.runStep('retention');
  expect(readdirSync(sandbox.home.digests)).toEqual(['2027-01-04.md.gz']);
  expect((await sandbox.dream('digest', '2027-01-04')).stdout).toBe('# Dreaming digest, 2027-01-04');
  sandbox.setClock(70);
  await sandbox.runStep('retention');
  expect(readdirSync(sandbox.home.digests)).toEqual([]);
  expect(readdirSync(sandbox.home.proposals)).toEqual(['2027-01-05.jsonl']);
  expect(sandbox.listLiveContents()).toEqual(['Use pnpm, not npm.']);
});

test('retention deletes the temporary files of killed writers, but no user file', async () => {
  const sandbox = createIntegrationSandbox();
  const writeExpiredFile = (path) => utimesSync(writeFile(path, 'half'), 0, 0);
  for (const name of ['queue.jsonl.4711.draft', 'letter.draft']) writeExpiredFile(join(sandbox.home.evidence, name));
  writeExpiredFile(join(sandbox.root, 'elsewhere', 'a.1.draft'));
  symlinkSync(join(sandbox.root, 'elsewhere'), join(sandbox.home.root, 'linked'));
  await sandbox.runStep('retention');
  expect(readdirSync(sandbox.home.evidence)).toEqual(['letter.draft']);
  expect(readdirSync(join(sandbox.root, 'elsewhere'))).toEqual(['a.1.draft']);
});

test('an expired file is retained while a proposal would be pending again without it', async () => {
  const sandbox = createIntegrationSandbox();
  const [pendingProposal, replacedProposal] = sandbox.saveDrafts(
    { lesson: createContent('Waits.') },
    { lesson: createContent('Replaced.') },
  );
  sandbox.setClock(1);
  const [successor] = saveProposals(sandbox.home, [
    { ...createTestProposal({}, sandbox.env.DREAM_NOW), replaces: [replacedProposal.id] },
  ]);
  applyProposalAsUser(sandbox.context(), successor.id);
  sandbox.setClock(70);
  await sandbox.runStep('retention');
  expect(await sandbox.json('proposals')).toMatchObject([{ id: pendingProposal.id }]);
  applyProposalAsUser(sandbox.context(), pendingProposal.id);
  await sandbox.runStep('retention');
  expect(readdirSync(sandbox.home.proposals)).toEqual([]);
});

test("reconciliation compares Claude Code's notes with the store, and changes neither", async () => {
  const sandbox = createIntegrationSandbox();
  sandbox.seedLearnings('Releases are cut from the stable branch.', 'The cache listens on port 6380.', {
    content: 'Deploy with the legacy script.',
    status: 'deprecated',
  });
  const memoryDirectory = join(dirname(createClaudeSession().user('Hello there.').save(sandbox)), 'memory');
  const notes = [
    'Releases are cut from the stable branch.',
    'The cache listens on port 6379.',
    'Deploy with the legacy script.',
    'Icons come from Figma.',
  ];
  for (const [index, note] of notes.entries())
    writeFile(join(memoryDirectory, `${index}.md`), `---\nname: n${index}\n---\n${note}\n`);
  writeFile(join(memoryDirectory, 'MEMORY.md'), '- [One](0.md)\n');
  await sandbox.runStep('mine');
  const agentFiles = readDirectoryFiles(sandbox.agents.claude);
  const storeFiles = readDirectoryFiles(sandbox.home.store);
  expect((await sandbox.runStep('reconcile')).counts).toEqual({ confirmed_notes: 1, disputed_notes: 2, new_notes: 1 });
  expect(readFileSync(join(sandbox.home.digests, '2027-01-04.reconcile.md'), 'utf8')).toMatch(
    /disputes[^]*6379[^]*6380[^]*legacy[^]*lacks[^]*Figma/,
  );
  expect(readDirectoryFiles(sandbox.agents.claude)).toEqual(agentFiles);
  expect(readDirectoryFiles(sandbox.home.store)).toEqual(storeFiles);
});
