// A repository without a remote is named after its directory, so synced machines can give one name to unrelated
// repositories. Their root commits tell them apart. Journal lines are never rewritten, so each machine maps the names
// as it reads.
import { createHashId } from '../base/hash.ts';
import type { HomePaths } from '../base/paths.ts';
import type { Learning } from '../domain/learning.ts';
import type { Change, Transaction, TransactionInput } from '../domain/transaction.ts';
import { readKnownDirectories } from '../projects/identity.ts';

/** The root commits of each local project that is not named after a remote. A project may have none. */
export type RootCommits = ReadonlyMap<string, readonly string[]>;

const SUFFIX_CHARS = 6;
const NAME_SUFFIX = new RegExp(`-[\\da-f]{${SUFFIX_CHARS}}$`);

export function readRootCommits(home: HomePaths): RootCommits {
  const entriesByProject = Map.groupBy(Object.values(readKnownDirectories(home)), ({ project }) => project);
  return new Map(
    [...entriesByProject]
      .filter(([project, entries]) => !entries.some(({ remote }) => remote === project))
      .map(([project, entries]) => [project, entries.flatMap(({ root_commit }) => root_commit ?? [])]),
  );
}

/** The entries of `rootCommits` that decide which learnings belong to `project`, as text. */
export function formatNamesakes(project: string, rootCommits: RootCommits): string {
  const baseName = project.replace(NAME_SUFFIX, '');
  return JSON.stringify([...rootCommits].filter(([name]) => name.replace(NAME_SUFFIX, '') === baseName));
}

/** `transactions` with the project names that their repositories have on this machine. */
export function localizeProjects(transactions: readonly Transaction[], rootCommits: RootCommits): Transaction[] {
  return transactions.map((transaction) => {
    const { body, scope } = transaction;
    if (scope?.root_commits) {
      const isNamesake = (hash: string): boolean => {
        const hashes = hashRootCommits(scope.salt, [hash], rootCommits);
        return hashes.length > 0 && !hashes.some((commitHash) => scope.root_commits?.includes(commitHash));
      };
      return { ...transaction, scope: { ...scope, projects: scope.projects.filter((hash) => !isNamesake(hash)) } };
    }
    if (!body?.changes.some(({ before, after }) => before?.root_commit ?? after?.root_commit)) return transaction;
    const changes = body.changes.map(({ id, before, after }) => ({
      id,
      before: before && localizeLearning(before, rootCommits),
      after: after && localizeLearning(after, rootCommits),
    }));
    const index = body.changes.findIndex(({ before, after }) => (after ?? before)?.project === body.project);
    const project = (changes[index]?.after ?? changes[index]?.before)?.project ?? body.project;
    return { ...transaction, body: { ...body, project, changes } };
  });
}

/** Adds root commits to the learnings that `input` creates or moves, and to the projects that it forgets. */
export function attachRootCommits(input: TransactionInput, rootCommits: RootCommits): TransactionInput {
  const { changes, scope, undoes } = input;
  const hashes = scope ? hashRootCommits(scope.salt, scope.projects, rootCommits) : [];
  if (scope && hashes.length > 0) return { ...input, scope: { ...scope, root_commits: hashes } };
  if (!changes || undoes) return input;
  const attach = (change: Change): Change => {
    const { before, after } = change;
    if (!after || before?.project === after.project || hasRootSuffix(after)) return change;
    const predecessor = changes.find((other) => other.before?.project === after.project)?.before;
    const { root_commit: _previous, ...learning } = after;
    const root_commit = predecessor?.root_commit ?? rootCommits.get(after.project)?.[0];
    return { ...change, after: root_commit ? { ...learning, root_commit } : learning };
  };
  return { ...input, changes: changes.map(attach) };
}

function localizeLearning(learning: Learning, rootCommits: RootCommits): Learning {
  const { project: storedProject, root_commit } = learning;
  const project = root_commit ? resolveLocalProject(storedProject, root_commit, rootCommits) : storedProject;
  if (project === storedProject) return learning;
  const evidence = learning.evidence.map((quote) => (quote.project === storedProject ? { ...quote, project } : quote));
  return { ...learning, project, evidence };
}

function resolveLocalProject(project: string, rootCommit: string, rootCommits: RootCommits): string {
  if (rootCommits.get(project)?.includes(rootCommit)) return project;
  // Copies of a template share a root commit, so the names must agree too.
  const baseName = project.replace(NAME_SUFFIX, '');
  const sameRepository = rootCommits
    .entries()
    .find(([name, commits]) => commits.includes(rootCommit) && name.replace(NAME_SUFFIX, '') === baseName);
  if (sameRepository) return sameRepository[0];
  return rootCommits.has(project) ? `${baseName}-${rootCommit.slice(0, SUFFIX_CHARS)}` : project;
}

function hasRootSuffix({ project, root_commit }: Learning): boolean {
  return root_commit !== undefined && project.endsWith(`-${root_commit.slice(0, SUFFIX_CHARS)}`);
}

/** The salted hashes of the root commits of the local projects whose salted hashes are in `projectHashes`. */
function hashRootCommits(salt: string, projectHashes: readonly string[], rootCommits: RootCommits): string[] {
  return [...rootCommits]
    .filter(([project]) => projectHashes.includes(createHashId(salt, project)))
    .flatMap(([, commits]) => commits.map((commit) => createHashId(salt, commit)));
}
