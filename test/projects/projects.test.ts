import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { getProjectsPath, resolveProject } from '../../lib/projects/identity.ts';
import { openProjectRegistry } from '../../lib/projects/registry.ts';
import { createSandbox } from '../support/sandbox.ts';

function createWorkspace() {
  const { root, home, env } = createSandbox();
  const runGit = (cwd, ...args) =>
    execaSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd, env, extendEnv: false });
  const createDirectory = (path) => {
    mkdirSync(join(root, path), { recursive: true });
    return join(root, path);
  };
  const createRepository = (path, remote?) => {
    runGit(createDirectory(path), 'init', '-q');
    if (remote) runGit(createDirectory(path), 'remote', 'add', 'origin', remote);
    return createDirectory(path);
  };
  const resolveAndSave = (cwd, recordedRemote?) => {
    const projects = openProjectRegistry(home);
    const project = projects.resolve(cwd, recordedRemote);
    projects.save();
    return project;
  };
  return { root, home, runGit, createDirectory, createRepository, resolveAndSave };
}

test.each([
  ['git@github.com:Acme/My_App.git', 'acme-my-app'],
  ['https://user:secret@github.com/acme/my-app/', 'acme-my-app'],
  ['ssh://git@ssh.github.com:443/acme/my-app.git', 'acme-my-app'],
  ['git@github.com-work:acme/my-app', 'acme-my-app'],
  ['https://gitlab.com/acme/team/my-app.git', 'gitlab-com-acme-team-my-app'],
])('the remote %s names the project %s', (remote, name) => {
  expect(resolveProject(createWorkspace().createRepository('clone', remote), null)).toBe(name);
});

test.each([
  ['/gone/My Shop', 'my-shop'],
  ['/gone/商店', '商店'],
  ['/gone/Cafe\u0301', 'café'],
  ['/gone/_global', 'global'],
  ['C:\\work\\shop', 'shop'],
])('the missing directory %s names the project %s', (cwd, name) => {
  expect(resolveProject(cwd, { [cwd]: { project: '_global' } })).toBe(name);
});

test('subdirectories, symlinks and worktrees belong to the repository, even after deletion', () => {
  const { root, runGit, createDirectory, createRepository, resolveAndSave } = createWorkspace();
  const shop = createRepository('shop');
  runGit(shop, 'commit', '--allow-empty', '-qm', 'first');
  runGit(shop, 'worktree', 'add', '-q', '../fix');
  symlinkSync(shop, join(root, 'link'));
  const directories = [
    createDirectory('fix/src'),
    createDirectory('shop/src'),
    join(root, 'link'),
    join(shop, 'deleted'),
  ];
  for (const cwd of directories) expect(resolveAndSave(cwd), cwd).toBe('shop');
  rmSync(join(root, 'fix'), { recursive: true });
  expect(resolveAndSave(join(root, 'fix/src'))).toBe('shop');
});

test('a submodule is a project of its own', () => {
  const { runGit, createDirectory, createRepository, resolveAndSave } = createWorkspace();
  const shop = createRepository('shop', 'git@github.com:acme/shop');
  runGit(
    createDirectory('shop/vendor'),
    'init',
    '-q',
    `--separate-git-dir=${createDirectory('shop/.git/modules')}/vendor`,
  );
  runGit(join(shop, 'vendor'), 'remote', 'add', 'origin', 'git@github.com:acme/vendor');
  expect(resolveAndSave(join(shop, 'vendor'))).toBe('acme-vendor');
});

test('a project keeps its name when it gains a remote, is cloned, moved or deleted', () => {
  const { root, runGit, createRepository, resolveAndSave } = createWorkspace();
  const shop = createRepository('shop');
  resolveAndSave(shop);
  runGit(shop, 'remote', 'add', 'origin', 'git@github.com:acme/shop');
  expect(resolveAndSave(shop)).toBe('shop');
  renameSync(shop, join(root, 'moved'));
  expect(resolveAndSave(join(root, 'moved'))).toBe('shop');
  expect(resolveAndSave(join(shop, 'src'))).toBe('shop');
  expect(resolveAndSave(createRepository('second', 'https://github.com/acme/shop'))).toBe('shop');
  expect(resolveAndSave('/gone/blog-worktrees/a')).toBe('blog');
  expect(resolveAndSave('/gone/blog.worktrees/b/lib')).toBe('blog');
  expect(resolveAndSave('/gone/worktree-7', 'https://github.com/acme/shop')).toBe('shop');
});

test('a directory that now contains another repository is another project', () => {
  const { createRepository, resolveAndSave } = createWorkspace();
  const work = createRepository('work', 'git@github.com:acme/shop');
  resolveAndSave(work);
  rmSync(work, { recursive: true });
  expect(resolveAndSave(createRepository('work', 'git@github.com:acme/blog'))).toBe('acme-blog');
});

test('two directories of one name do not share a project, and a hook agrees', () => {
  const { home, createDirectory, resolveAndSave } = createWorkspace();
  const [first, second] = [createDirectory('a/app'), createDirectory('b/app')];
  expect(resolveAndSave(first)).toBe('app');
  const hookProject = resolveProject(second, JSON.parse(readFileSync(getProjectsPath(home), 'utf8')));
  expect(hookProject).toMatch(/^app-\w{6}$/);
  expect(resolveAndSave(second)).toBe(hookProject);
  expect(openProjectRegistry(home).listDirectories('app')).toEqual([first]);
});

test('a directory keeps its project when it is renamed or its remote changes', () => {
  const { root, runGit, createDirectory, createRepository, resolveAndSave } = createWorkspace();
  resolveAndSave(createDirectory('thesis'));
  renameSync(join(root, 'thesis'), join(root, 'book'));
  expect(resolveAndSave(join(root, 'book'))).toBe('thesis');
  const shop = createRepository('shop', 'git@github.com:alice/shop');
  resolveAndSave(shop);
  runGit(shop, 'remote', 'set-url', 'origin', 'git@github.com:acme/store');
  expect(resolveAndSave(shop)).toBe('alice-shop');
});

test('a deleted directory does not pass its project to another of the same name', () => {
  const { createDirectory, resolveAndSave } = createWorkspace();
  const [first, second] = [createDirectory('a/app'), createDirectory('b/app')];
  resolveAndSave(first);
  rmSync(first, { recursive: true });
  expect(resolveAndSave(second)).toMatch(/^app-\w{6}$/);
});

test('a cwd of 40 KB has a project', () => {
  expect(createWorkspace().resolveAndSave(`/gone/${'d/'.repeat(20_000)}`)).toBe('d');
});
