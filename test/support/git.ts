import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from './sandbox.ts';

/** A repository at `path`, on the branch `main`, with a root commit that no other repository has. */
export function createRepository(path) {
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: path,
      env: { PATH: process.env.PATH, HOME: path },
      stdio: 'pipe',
    });
  const commitFile = (name, content) => {
    writeFile(join(path, name), content);
    git('add', name);
    git('commit', '-m', `Change ${name}`);
  };
  mkdirSync(path, { recursive: true });
  git('init', '--initial-branch=main');
  commitFile('README.md', path);
  return { path, git, commitFile };
}
