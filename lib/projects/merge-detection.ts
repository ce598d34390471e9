import { isDeepStrictEqual } from 'node:util';
import type { Environment } from '../base/environment.ts';
import { writeJson } from '../base/json.ts';
import type { Learning } from '../domain/learning.ts';
import { getEvidenceScope, MAINLINE_BRANCHES } from '../domain/location-scope.ts';
import { type BranchState, type BranchStates, findBranchState, readBranchStates } from './branch-states.ts';
import { createGitReader, type GitReader } from './git.ts';
import { getBranchStatesPath, readKnownDirectories } from './identity.ts';
import { listCheckouts } from './location.ts';

const DEFAULT_BRANCH_REF = 'refs/remotes/origin/HEAD';
const MAX_COMMITS = 2000;
const MAX_SQUASH_CANDIDATES = 200;
const PATCH_OPTIONS = ['--no-ext-diff', '--no-textconv', '--no-color', '--no-renames', '--unified=0'];

/** Records which of the branches that limit `learnings` are merged, because hooks cannot run git. */
export async function refreshBranchStates({ home, env }: Environment, learnings: readonly Learning[]): Promise<void> {
  const previousStates = readBranchStates(home);
  const known = readKnownDirectories(home);
  const states: BranchStates = {};
  for (const learning of learnings) {
    const { branch } = getEvidenceScope(learning);
    if (branch === undefined) continue;
    let state = findBranchState(learning, previousStates) ?? { merged: false };
    // A linked worktree, whose `inode` is null, has the same refs as its main checkout.
    for (const root of listCheckouts(learning.project, known).filter((path) => known[path]?.inode !== null)) {
      if (!state.merged) state = await inspectBranch(createGitReader(root, env), branch, state.tip);
    }
    states[learning.id] = state;
  }
  if (!isDeepStrictEqual(states, previousStates)) writeJson(getBranchStatesPath(home), states);
}

async function inspectBranch(runGit: GitReader, branch: string, lastTip: string | undefined): Promise<BranchState> {
  const listing = await runGit([
    'for-each-ref',
    '--format=%(refname) %(objectname) %(symref)',
    'refs/heads',
    'refs/remotes/origin',
  ]);
  if (listing.failed) return { merged: false, tip: lastTip };
  const refs = new Map(
    splitLines(listing.stdout).map((line) => {
      const [name = '', commit = '', target = ''] = line.split(' ');
      return [name, { commit, target }];
    }),
  );
  const listRefNames = (name: string): string[] => [`refs/heads/${name}`, `refs/remotes/origin/${name}`];
  const mainlines = [DEFAULT_BRANCH_REF, ...MAINLINE_BRANCHES.flatMap(listRefNames)].filter((name) => refs.has(name));
  // The branch is itself the mainline.
  if (mainlines.length === 0 || refs.get(DEFAULT_BRANCH_REF)?.target === `refs/remotes/origin/${branch}`)
    return { merged: true };

  const currentTip = listRefNames(branch)
    .map((name) => refs.get(name)?.commit)
    .find(Boolean);
  if (refs.has(`refs/heads/${branch}`) && (await hasNoCommits(runGit, branch))) return { merged: false };
  if (!currentTip && (await hasMergeRecord(runGit, branch, mainlines))) return { merged: true };
  const tip = currentTip ?? (await findTipInReflog(runGit, branch)) ?? lastTip;
  if (tip === undefined) return { merged: false };
  for (const mainline of mainlines) if (await containsChanges(runGit, mainline, tip)) return { merged: true };
  return { merged: false, tip };
}

/** A new branch is an ancestor of the mainline, but its uncommitted work is not merged. */
async function hasNoCommits(runGit: GitReader, branch: string): Promise<boolean> {
  const { stdout } = await runGit(['log', '--walk-reflogs', '--format=%gs', `refs/heads/${branch}`, '--']);
  return /^branch: Created from \S+$/.test(stdout) && !stdout.endsWith(`/${branch}`);
}

/** Whether a merge commit or a reflog entry of `mainlines` names `branch` as its source. */
async function hasMergeRecord(runGit: GitReader, branch: string, mainlines: readonly string[]): Promise<boolean> {
  const commits = await runGit(['log', `-${MAX_COMMITS}`, '--merges', '--format=%s', ...mainlines, '--']);
  const reflog = await runGit(['log', '--walk-reflogs', '--format=%gs', ...mainlines, '--']);
  const name = RegExp.escape(branch);
  const pattern = new RegExp(
    `^(?:Merge branch '${name}'(?! of )|Merge pull request #\\d+ from [^/]+/${name}$|merge ${name}: )`,
    'm',
  );
  return pattern.test(commits.stdout) || pattern.test(reflog.stdout);
}

/** The commit at which the checkout last left `branch`. */
async function findTipInReflog(runGit: GitReader, branch: string): Promise<string | undefined> {
  const entries = splitLines((await runGit(['log', '--walk-reflogs', '--format=%H %gs', 'HEAD', '--'])).stdout);
  const index = entries.findIndex((entry) => entry.includes(` checkout: moving from ${branch} to `));
  const [commit, action] = (index < 0 ? undefined : entries[index + 1]?.split(' ')) ?? [];
  // If the entry before it is the checkout of `branch`, no commit was made in between.
  return action === 'checkout:' ? undefined : commit;
}

/** Whether `mainline` has the commits up to `tip`: merged, rebased or squashed. */
async function containsChanges(runGit: GitReader, mainline: string, tip: string): Promise<boolean> {
  const comparison = await runGit(['cherry', mainline, tip]);
  if (comparison.failed) return false;
  if (!comparison.stdout.includes('+')) return true;
  const range = `${mainline}...${tip}`;
  const [path] = (await runGit(['diff', '--name-only', '-z', ...PATCH_OPTIONS, range, '--'])).stdout.split('\0');
  if (!path) return false;
  const listPatchIds = async (args: string[]): Promise<string[]> => {
    const { stdout } = await runGit(['patch-id', '--stable'], `${(await runGit(args)).stdout}\n`);
    return splitLines(stdout).map((line) => line.slice(0, line.indexOf(' ')));
  };
  const [branchPatchId] = await listPatchIds(['diff', ...PATCH_OPTIONS, range, '--']);
  const logOptions = [`-${MAX_SQUASH_CANDIDATES}`, '--format=commit %H', '--patch', '--full-diff', ...PATCH_OPTIONS];
  const mainlinePatchIds = await listPatchIds(['log', ...logOptions, `${tip}..${mainline}`, '--', `:(literal)${path}`]);
  return branchPatchId !== undefined && mainlinePatchIds.includes(branchPatchId);
}

function splitLines(text: string): string[] {
  return text.split('\n').filter(Boolean);
}
