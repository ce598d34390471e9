import { DreamError } from '../base/errors.ts';
import { formatSingleLine } from '../text/display.ts';
import { type GitOptions, runGit } from './git.ts';

export const BRANCH = 'dreaming-store';
const REF = `refs/heads/${BRANCH}`;
const JOURNAL_ENTRY = /^100(?:644|755) blob (\w+)\tstore\/(.*)$/s;

/** The content of the remote branch. There is no checkout: files are read from git's output and written with fast-import. */
export interface RemoteSnapshot {
  /** Null before the first push. */
  commit: string | null;
  /** By file name. */
  journals: Map<string, Buffer>;
}

/** Accepts lower case only, because some file systems are case-insensitive. */
export function isJournalName(name: string): boolean {
  return /^[0-9a-z_]{1,64}\.jsonl$/.test(name);
}

export async function fetchSnapshot(options: GitOptions): Promise<RemoteSnapshot> {
  const runGitText = async (...args: string[]): Promise<string> => (await runGit(options, args)).toString();
  const journals = new Map<string, Buffer>();
  if (!(await runGitText('ls-remote', '--', options.url, REF)).includes(`\t${REF}\n`))
    return { commit: null, journals };
  await runGitText(
    'fetch',
    '--quiet',
    '--depth=1',
    '--no-tags',
    '--no-recurse-submodules',
    '--',
    options.url,
    `+${REF}:refs/theirs`,
  );
  const commit = (await runGitText('rev-parse', 'refs/theirs')).trim();
  for (const entry of (await runGitText('ls-tree', '-r', '-z', commit)).split('\0').filter(Boolean)) {
    const [, blob, name = ''] = JOURNAL_ENTRY.exec(entry) ?? [];
    if (!blob || !isJournalName(name)) throw createForeignFileError(entry.slice(entry.indexOf('\t') + 1));
    journals.set(name, await runGit(options, ['cat-file', 'blob', blob]));
  }
  return { commit, journals };
}

/**
 * Commits `journals` to the remote branch, and fails if its head is no longer `base`. With `dropHistory`, the commit
 * has no parent.
 */
export async function pushJournals(
  options: GitOptions,
  journals: ReadonlyMap<string, string>,
  { base, dropHistory }: { base: string | null; dropHistory: boolean },
): Promise<void> {
  const formatData = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = [
    'commit refs/ours\ncommitter Dreaming <dreaming@localhost> now\n',
    formatData('Sync the journals'),
    base && !dropHistory ? `from ${base}\n` : '',
    ...[...journals].map(([name, text]) => `M 100644 inline store/${name}\n${formatData(text)}`),
  ];
  await runGit(options, ['fast-import', '--quiet', '--force', '--date-format=now'], commit.join(''));
  const lease = `--force-with-lease=${REF}:${base ?? ''}`;
  await runGit(options, ['push', '--quiet', '--no-recurse-submodules', lease, '--', options.url, `refs/ours:${REF}`]);
}

function createForeignFileError(path: string): DreamError {
  return new DreamError(
    'sync_refused',
    `Nothing was synced: the remote's branch ${BRANCH} contains ${formatSingleLine(path)}, which is not a journal.`,
    'Remove that file from the branch, then run `dream sync`.',
  );
}
