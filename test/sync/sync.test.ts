import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runStep } from '../../lib/pipeline/step.ts';
import { saveRemote } from '../../lib/sync/remote.ts';
import { addLearning, editLearning } from '../../lib/operations/manual-edits.ts';
import { redactUrlCredentials, stripCredentials } from '../../lib/text/remote-url.ts';
import { readDirectoryFiles, writeFile } from '../support/sandbox.ts';
import { createMachines } from './machines.ts';

const addRule = (machine, content) => addLearning(machine.context(), { project: 'shop', content }).id;
const listContents = (machine) =>
  machine
    .listAll()
    .map(({ content }) => content)
    .sort();
const getJournalPath = (directory) => join(directory, 'store', readdirSync(join(directory, 'store'))[0]);
const writeScript = (path, text) => chmodSync(writeFile(path, `#!/bin/sh\n${text}\n`), 0o755);

test('a machine joins with one command, only journals are sent, and a conflict is shown until it is resolved', async () => {
  const {
    machines: [a, b],
    remote,
    git,
    readRemoteLog,
  } = createMachines(2);
  const id = addRule(a, 'Use pnpm.');
  for (const name of ['.env', 'evidence/notes.txt', 'store/notes.txt']) writeFile(join(a.home.root, name), 'PRIVATE');
  expect(await a.json('sync', '--remote', remote)).toMatchObject({ sent: 1, received: 0 });
  expect(await b.json('sync', '--remote', remote)).toMatchObject({ sent: 0, received: 1 });
  expect(git('ls-tree', '-r', '--name-only', 'dreaming-store')).toMatch(/^store\/\w+\.jsonl\n$/);
  expect(readRemoteLog()).not.toContain('PRIVATE');

  editLearning(a.context(), id, { content: 'From A.' });
  editLearning(b.context(), id, { content: 'From B.' });
  await a.sync();
  for (const args of [['sync'], ['list'], ['show', id]])
    expect((await b.dream(...args)).stdout).toMatch(/From [AB]\.\n {2}also worded: From [AB]\.\n.*dream edit/);
  await b.json('edit', id, 'From both.');
  expect(await b.json('sync')).toMatchObject({ sent: 1, conflicts: [] });
  await b.json('sync', '--off');
  expect((await b.dream('sync')).stderr).toContain('No remote is set');
});

test('machines that push concurrently all succeed', async () => {
  const { machines } = createMachines(4);
  for (const [index, machine] of machines.entries()) addRule(machine, `Rule ${index}.`);
  await Promise.all(machines.map((machine) => machine.sync()));
  await machines[0].sync();
  expect(listContents(machines[0])).toHaveLength(4);
});

const createJournalEdit = (change) => (clone) =>
  writeFileSync(getJournalPath(clone), change(readFileSync(getJournalPath(clone), 'utf8')));
test.each([
  ['an edited line', createJournalEdit((text) => text.replace('Second', 'Forged')), /line 2: the line was edited/],
  ['a removed line', createJournalEdit((text) => text.replace(/.*\n/, '')), /line 1: the line before it is missing/],
  ['a blanked line', createJournalEdit((text) => text.replace(/"body":.*/, '"body":null}')), /not by `dream forget`/],
  ['a truncated file', createJournalEdit((text) => text.slice(0, -30)), /is truncated/],
  [
    'a link',
    (clone) => symlinkSync('../../.env', join(clone, 'store/link.jsonl')),
    /link.jsonl, which is not a journal/,
  ],
  ['an odd name', (clone) => writeFile(join(clone, 'store/..\n.jsonl'), ''), /not a journal/],
  ['another file', (clone) => writeFile(join(clone, 'config.json'), '{}'), /config.json, which is not a journal/],
])('a remote with %s is refused, and both sides stay as they are', async (_, change, message) => {
  const {
    machines: [a, b],
    editRemote,
    readRemoteLog,
  } = createMachines(2);
  for (const content of ['First.', 'Second.']) addRule(a, content);
  addRule(b, 'Mine.');
  await a.sync();
  editRemote(change);
  const localFiles = readDirectoryFiles(b.home.root);
  const remoteLog = readRemoteLog();
  await expect(b.sync()).rejects.toThrow(message);
  expect(readDirectoryFiles(b.home.root)).toEqual(localFiles);
  expect(readRemoteLog()).toBe(remoteLog);
});

test('a journal that the remote lost is sent again', async () => {
  const {
    machines: [a],
    editRemote,
  } = createMachines(1);
  addRule(a, 'First.');
  await a.sync();
  editRemote((clone) => rmSync(getJournalPath(clone)));
  expect((await a.sync()).sent).toBe(1);
});

test('a symlink named like a journal is never sent', async () => {
  const {
    machines: [a],
    readRemoteLog,
  } = createMachines(1);
  addRule(a, 'First.');
  symlinkSync(writeFile(a.home.env, 'KEY=private\n'), join(a.home.store, 'link.jsonl'));
  await expect(a.sync()).rejects.toThrow(/link.jsonl line 1/);
  expect(readRemoteLog()).toBe('');
});

test('a home that was restored from a backup and written to keeps both histories', async () => {
  const {
    machines: [a],
  } = createMachines(1);
  addRule(a, 'Shared.');
  const [path, backup] = [getJournalPath(a.home.root), join(a.root, 'backup')];
  cpSync(path, backup);
  addRule(a, 'Before the restore.');
  await a.sync();
  cpSync(backup, path);
  addRule(a, 'After the restore.');
  expect(await a.sync()).toMatchObject({ sent: 1, received: 1 });
  expect(listContents(a)).toEqual(['After the restore.', 'Before the restore.', 'Shared.']);
  expect(a.store().transactions).toHaveLength(3);
});

test('a forget covers what a clone wrote under the same writer name, and the clones converge', async () => {
  const {
    machines: [original, clone],
    syncAll,
    readRemoteLog,
  } = createMachines(2);
  const id = addRule(original, 'The secret rule.');
  addRule(clone, 'Discarded with the store.');
  rmSync(clone.home.store, { recursive: true });
  cpSync(original.home.store, clone.home.store, { recursive: true });
  const [writerFile] = readdirSync(join(clone.home.state, 'writers'));
  writeFile(join(clone.home.state, 'writers', writerFile), original.store().transactions[0].writer);
  await original.forget({ learning: id });
  addRule(clone, 'From the clone.');
  editLearning(clone.context(), id, { content: 'The secret rule, reworded.' });
  await syncAll();
  addRule(original, 'From the original.');
  addRule(clone, 'From the clone again.');
  await syncAll();
  expect(listContents(original)).toEqual(['From the clone again.', 'From the clone.', 'From the original.']);
  expect(readDirectoryFiles(clone.home.store)).toEqual(readDirectoryFiles(original.home.store));
  expect(clone.readAllFiles() + readRemoteLog()).not.toContain('secret rule');
});

test.each([
  ['sha256', 'sha1'],
  ['sha1', 'sha256'],
])('a %s remote syncs with a git that defaults to %s', async (remoteFormat, localFormat) => {
  const { machines, remote, git, syncAll } = createMachines(2);
  for (const name of readdirSync(remote)) rmSync(join(remote, name), { recursive: true });
  git('init', '--bare', `--object-format=${remoteFormat}`);
  for (const machine of machines) Object.assign(machine.env, { GIT_DEFAULT_HASH: localFormat });
  addRule(machines[0], 'First.');
  addRule(machines[1], 'Second.');
  await syncAll();
  expect(listContents(machines[0])).toEqual(['First.', 'Second.']);
});

test('only a forget needs a force push, and a remote that forbids it is named', async () => {
  const {
    machines: [a],
    git,
    readRemoteLog,
  } = createMachines(1);
  git('config', 'receive.denyNonFastForwards', 'true');
  const id = addRule(a, 'A secret.');
  await a.sync();
  addRule(a, 'Second.');
  await a.sync();
  await a.forget({ learning: id });
  await expect(a.sync()).rejects.toThrow('still contains forgotten text');
  git('config', 'receive.denyNonFastForwards', 'false');
  await a.sync();
  git('gc', '--prune=now');
  expect(readRemoteLog() + git('cat-file', '--batch-all-objects', '--batch')).not.toContain('A secret.');
});

test("the user's git hooks and repository variables are ignored", async () => {
  const {
    machines: [a],
  } = createMachines(1);
  writeScript(join(a.root, 'hooks/pre-push'), 'exit 1');
  writeFile(
    join(a.root, '.gitconfig'),
    `[core]\nhooksPath = ${a.root}/hooks\nautocrlf = true\n[commit]\ngpgsign = true\n`,
  );
  Object.assign(a.env, { GIT_DIR: join(a.root, 'other'), GIT_OBJECT_DIRECTORY: join(a.root, 'other') });
  addRule(a, 'First.');
  expect((await a.sync()).sent).toBe(1);
  expect(existsSync(join(a.root, 'other'))).toBe(false);
});

test('the step syncs once configured, never offline or in a dry run, and explains an unreachable remote', async () => {
  const {
    machines: [a],
    remote,
    readRemoteLog,
  } = createMachines(1);
  const step = (overrides?) => runStep('sync', a.stepContext(overrides));
  addRule(a, 'First.');
  expect((await step()).reason).toBe('not_configured');
  saveRemote(a.home, remote);
  expect((await step({ offline: a.root })).reason).toBe('offline');
  expect((await step({ dryRun: true })).reason).toBe('dry_run');
  expect(readRemoteLog()).toBe('');
  expect(await step()).toMatchObject({ status: 'ok', counts: { sent: 1 } });
  rmSync(remote, { recursive: true });
  expect((await step()).problems).toMatchObject([
    { code: 'sync_unreachable', fix: expect.stringContaining('git ls-remote') },
  ]);
});

test('an unattended sync disables git prompts', async () => {
  const {
    machines: [a],
    remote,
  } = createMachines(1);
  // A remote on this disk inherits git's variables.
  writeScript(
    join(remote, 'hooks/pre-receive'),
    'echo "asks $GIT_TERMINAL_PROMPT [$GIT_ASKPASS] $SSH_ASKPASS_REQUIRE"; exit 1',
  );
  Object.assign(a.env, { GIT_ASKPASS: 'dialog' });
  saveRemote(a.home, remote);
  addRule(a, 'First.');
  expect((await runStep('sync', a.stepContext())).problems[0].message).toContain('asks 0 [] never');
});

test("a URL's password works, and is in no output, setting or record", async () => {
  const {
    machines: [a],
    remote,
  } = createMachines(1);
  const url = 'file://me:hunter2@localhost/store.git';
  // Git itself turns the URL into the local path.
  writeFile(join(a.root, '.gitconfig'), `[url "${remote}"]\ninsteadOf = ${url}\n`);
  addRule(a, 'First.');
  const results = [await a.dream('sync', '--remote', url), await a.dream('sync'), await a.dream('config', 'get')];
  rmSync(remote, { recursive: true });
  results.push(await a.dream('sync'), await a.dream('config', 'set', 'sync_remote', url));
  expect(results.map(({ exitCode }) => exitCode !== 0)).toEqual([false, false, false, true, true]);
  expect(results.map(({ stdout, stderr }) => stdout + stderr).join()).not.toContain('hunter2');
  const matchingFiles = Object.entries(readDirectoryFiles(a.home.root)).filter(([, text]) => text.includes('hunter2'));
  expect(matchingFiles.map(([path]) => path)).toEqual(['state/sync-login']);
});

test.each([
  ['https://me:hunter2@example.com/a.git', 'https://example.com/a.git'],
  ['https://hunter2@example.com/a.git', 'https://example.com/a.git'],
  ['https://me:x/hunter2@y@example.com/a.git', 'https://example.com/a.git'],
  ['ssh://git:hunter2@example.com:22/a.git', 'ssh://git@example.com:22/a.git'],
])('%s is shown without its secret', (url, expectedUrl) => {
  expect(stripCredentials(url)).toBe(expectedUrl);
  expect(redactUrlCredentials(`fatal: ${url}: bad port hunter2`, url)).not.toContain('hunter2');
});

test.each(['git@example.com:me/a.git', 'ssh://git@example.com:22/a.git', '/srv/a@b.git'])('%s has no secret', (url) => {
  expect(stripCredentials(url)).toBe(url);
});
