import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../base/environment.ts';
import { createGitReader } from './git.ts';
import { type KnownDirectories, readKnownDirectories } from './identity.ts';
import { saveKnownDirectories } from './registry.ts';

/** Asks git for the root commit of each known repository without a remote whose reflog did not have it. */
export async function recordRootCommits({ home, env }: Pick<Environment, 'home' | 'env'>): Promise<void> {
  const updatedEntries: KnownDirectories = {};
  for (const [path, entry] of Object.entries(readKnownDirectories(home))) {
    if (entry.remote || entry.root_commit || !entry.checkout || !existsSync(join(path, '.git', 'HEAD'))) continue;
    const runGit = createGitReader(path, env);
    const { failed, stdout } = await runGit(['rev-list', '--max-parents=0', '--first-parent', 'HEAD', '--']);
    if (!failed) updatedEntries[path] = { ...entry, root_commit: stdout };
  }
  saveKnownDirectories(home, updatedEntries);
}
