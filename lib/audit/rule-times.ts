import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { EnvironmentVariables } from '../base/environment.ts';
import { createGitReader } from '../projects/git.ts';
import { findPassageIndex } from '../text/passages.ts';
import type { RuleSource } from './rules.ts';

/** Returns the time since which a rule has had its present text, or null if git cannot tell. */
export type RuleTimeReader = (source: Pick<RuleSource, 'path' | 'passage'>) => string | null;

interface Blame {
  lines: string[];
  /** In milliseconds. Null for a line that is as old as a shallow clone's history, or older. */
  times: (number | null)[];
}

const BLAME_ENTRY = /^author-time (\d+)$([^]*?)\n\t([^\n]*)/gm;

export async function createRuleTimeReader(
  paths: Iterable<string>,
  env: EnvironmentVariables,
): Promise<RuleTimeReader> {
  const blamesByPath = new Map<string, Blame | null>();
  for (const path of new Set(paths)) blamesByPath.set(path, await readBlame(path, env));
  return ({ path, passage }) => {
    const blame = blamesByPath.get(path);
    if (!blame) return null;
    const index = findPassageIndex(blame.lines, passage);
    // An uncommitted rule is known to exist only since the file was last saved.
    if (index < 0) return statSync(path, { throwIfNoEntry: false })?.mtime.toISOString() ?? null;
    const times = blame.times.slice(index, index + passage.lines.length).filter((time) => time !== null);
    return times.length > 0 ? new Date(times.reduce((left, right) => Math.max(left, right))).toISOString() : null;
  };
}

/** Blames `HEAD`, because blaming the working tree would run the repository's filters. Null for an untracked file. */
async function readBlame(path: string, env: EnvironmentVariables): Promise<Blame | null> {
  const runGit = createGitReader(dirname(path), env);
  const options = ['--line-porcelain', '--no-textconv', '-w', '-M', '-C'];
  const { failed, stdout } = await runGit(['blame', ...options, 'HEAD', '--', basename(path)]);
  if (failed) return null;
  const isShallow = (await runGit(['rev-parse', '--is-shallow-repository'])).stdout === 'true';
  const entries = [...stdout.matchAll(BLAME_ENTRY)];
  return {
    lines: entries.map(([, , , line = '']) => line),
    times: entries.map(([, seconds, headers = '']) =>
      isShallow && /^boundary$/m.test(headers) ? null : Number(seconds) * 1000,
    ),
  };
}
