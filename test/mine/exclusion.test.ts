import { chmodSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createQuotes } from '../../lib/domain/quote.ts';
import { countCandidates, updateAnalysisState } from '../../lib/evidence/candidates.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { hasExcludedEvidence, isInScope } from '../../lib/projects/scope.ts';
import { loadConfig } from '../../lib/config/load.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';
import { listProblemCodes, runMineStep, listQueuedTurns } from './support.ts';

function createWorkspace(entries) {
  const sandbox = createSandbox({ exclude_projects: entries });
  const { userHome } = sandbox.context();
  const privateDirectory = join(userHome, 'code/My Vault');
  const setRemote = (directory, url) => writeFile(join(directory, '.git/config'), `[remote "origin"]\nurl = ${url}\n`);
  setRemote(privateDirectory, 'git@gitlab.com:acme/bank.git');
  return { sandbox, bank: privateDirectory, setRemote };
}

test.each([
  'gitlab-com-acme-bank',
  'bank',
  'my vault',
  'code/My Vault/',
  ' Acme/Bank ',
  'gitlab.com/acme/bank',
  'git@gitlab-work:acme/bank.git',
  'https://gitlab.com/acme/bank/-/tree/main',
  '~/code/My\\ Vault',
  '$HOME/code/**',
])('the entry %j excludes its project and no other', async (entry) => {
  const { sandbox, bank: privateDirectory } = createWorkspace([entry]);
  createClaudeSession({ cwd: privateDirectory }).user('private words').save(sandbox);
  createClaudeSession().user('public words').save(sandbox);
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual([]);
  expect(listQueuedTurns(sandbox)).toEqual(['public words']);
});

test('an entry that matches nothing is reported', async () => {
  const { sandbox } = createWorkspace(['bnak']);
  createClaudeSession().user('public words').save(sandbox);
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual(['exclusion_unmatched']);
});

test.each(['acme/bank', 'My Vault'])('the entry %j survives a rename and a new remote', async (entry) => {
  const { sandbox, bank: privateDirectory, setRemote } = createWorkspace([entry]);
  createClaudeSession({ cwd: privateDirectory }).user('private words').save(sandbox);
  await runMineStep(sandbox);
  const renamed = join(privateDirectory, '../ledger');
  renameSync(privateDirectory, renamed);
  setRemote(renamed, 'git@github.com:other/ledger.git');
  createClaudeSession({ cwd: renamed }).user('more private words').save(sandbox);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual([]);
});

test('a removed directory that is named after an excluded checkout is excluded', async () => {
  const { sandbox, bank: privateDirectory } = createWorkspace(['acme/bank']);
  createClaudeSession({ cwd: privateDirectory }).user('private words').save(sandbox);
  await runMineStep(sandbox);
  createClaudeSession({ cwd: `${privateDirectory}-hotfix` })
    .user('more private words')
    .save(sandbox);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual([]);
});

test('a Codex session that entered an excluded directory stays excluded when mining resumes', async () => {
  const { sandbox, bank: privateDirectory } = createWorkspace(['acme/bank']);
  const session = createCodexSession().user('public words').record('turn_context', { cwd: privateDirectory });
  session.save(sandbox);
  await runMineStep(sandbox);
  session.user('private words').say('private reply').record('turn_context', { cwd: '/home/dev/shop' });
  session.user('later words').save(sandbox);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual(['public words', 'later words']);
  expect(JSON.stringify(readDirectoryFiles(sandbox.home.root))).not.toContain('private');
});

test('a Codex call with a relative workdir in an excluded directory is left out', async () => {
  const { sandbox, bank: privateDirectory } = createWorkspace(['acme/bank']);
  const session = createCodexSession().user('public words');
  session.record('turn_context', { cwd: join(privateDirectory, '../shop') }).save(sandbox);
  await runMineStep(sandbox);
  for (const [cmd, workdir] of [
    ['cat private.txt', '../My Vault'],
    ['cat shared.txt', 'docs'],
  ]) {
    session.call('exec_command', { cmd, workdir }).result(`Process exited with code 1\nOutput:\n${cmd}: failed`);
  }
  session.save(sandbox);
  await runMineStep(sandbox);
  const storedText = JSON.stringify(readDirectoryFiles(sandbox.home.root));
  expect(storedText).toContain('shared.txt');
  expect(storedText).not.toContain('private.txt');
});

test('records that a session wrote in a directory are removed when it is excluded later', async () => {
  const { sandbox, bank: privateDirectory } = createWorkspace([]);
  createClaudeSession().user('public words').user('private words', { cwd: privateDirectory }).save(sandbox);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual(['public words', 'private words']);
  const evidence = createQuotes(readQueue(sandbox.home)[1]);
  const candidate = { id: 'c1', project: 'shop', state: 'waiting', type: 'preference', confidence: 6, evidence };
  updateAnalysisState(sandbox.home, () => ({
    candidates: [{ ...candidate, content: 'Private.', noted_at: evidence[0].at }],
  }));
  sandbox.configure({ exclude_projects: ['acme/bank'] });
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual(['public words']);
  expect(countCandidates(sandbox.home)).toBe(0);
});

test('a project that was mined before its exclusion is out of scope, with the learnings that quote it', async () => {
  const { sandbox, bank: privateDirectory } = createWorkspace([]);
  createClaudeSession({ cwd: privateDirectory }).user('private words').save(sandbox);
  await runMineStep(sandbox);
  sandbox.configure({ exclude_projects: [privateDirectory] });
  const project = 'gitlab-com-acme-bank';
  expect(isInScope(sandbox.stepContext(), project)).toBe(false);
  expect(hasExcludedEvidence(sandbox.context(), { evidence: [{ project }] })).toBe(true);
});

test.skipIf(process.getuid() === 0)('an unreadable .git is reported, and mined once it is readable', async () => {
  const { sandbox, bank: privateDirectory } = createWorkspace([]);
  createClaudeSession({ cwd: privateDirectory }).user('some words').save(sandbox);
  chmodSync(join(privateDirectory, '.git/config'), 0);
  expect(listProblemCodes(await runMineStep(sandbox))).toEqual(['repository_unreadable']);
  chmodSync(join(privateDirectory, '.git/config'), 0o600);
  expect((await runMineStep(sandbox)).counts.evidence).toBe(1);
  expect(JSON.stringify(readDirectoryFiles(sandbox.home.evidence))).toContain('gitlab-com-acme-bank');
});

test.each([
  ['{"exclude_projects": ["a"],\n"exclude_projects": []}', 'exclude_projects is written twice, on lines 1 and 2'],
  ['{"consolidation": {"model": "a", "model": "b"}}', 'consolidation.model is written twice'],
])('the duplicate key in %j is rejected', (text, message) => {
  const { home } = createSandbox();
  writeFile(home.config, text);
  expect(() => loadConfig(home)).toThrow(message);
});
