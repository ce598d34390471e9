import { execa } from 'execa';
import type { EnvironmentVariables } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import { truncateEnd, collapseWhitespace } from '../text/truncate.ts';
import { redactText } from '../text/redact.ts';
import { redactUrlCredentials, stripCredentials } from '../text/remote-url.ts';

const UNATTENDED_TIMEOUT_MS = 300_000;
const MAX_OUTPUT_BYTES = 500_000_000;
const MAX_ERROR_CHARS = 500;
// These are set inside a git hook, and would point git at the hook's repository.
const REPOSITORY_VARIABLE =
  /^GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|(?:ALTERNATE_)?OBJECT_DIRECTOR(?:Y|IES))$/;
const NO_PROMPTS = {
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
};
const SETTINGS = ['core.hooksPath=/dev/null', 'gc.auto=0', 'maintenance.auto=false', 'push.gpgSign=false'];

export interface GitOptions {
  /** Path of the temporary bare repository. */
  directory: string;
  url: string;
  env: EnvironmentVariables;
  /** Whether git may prompt for credentials. */
  isInteractive: boolean;
}

/** Runs the user's own git, with their settings and credentials, and returns its output. */
export async function runGit(options: GitOptions, args: string[], input: string = ''): Promise<Buffer> {
  const { directory, env, isInteractive } = options;
  const inherited = Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  const { failed, code, isTerminated, isMaxBuffer, stdout, stderr } = await execa(
    'git',
    [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args],
    {
      // `syncStore` matches an error message, so git must not translate it.
      env: {
        ...Object.fromEntries(inherited),
        ...(isInteractive ? {} : NO_PROMPTS),
        GIT_DIR: directory,
        LANGUAGE: 'en',
      },
      extendEnv: false,
      cwd: directory,
      // A stalled ssh would outlive git and hold its pipes. In a process group of its own, it cannot prompt either.
      killDescendants: !isInteractive,
      timeout: isInteractive ? 0 : UNATTENDED_TIMEOUT_MS,
      input,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: MAX_OUTPUT_BYTES,
      reject: false,
    },
  );
  if (!failed) return Buffer.from(stdout);
  if (code === 'ENOENT') throw new DreamError('git_missing', 'Syncing needs git, which was not found.', 'Install git.');
  if (isMaxBuffer) throw createGitError(options, 'a file on the remote exceeds the limit of 500 MB');
  throw createGitError(
    options,
    isTerminated ? `git timed out after ${UNATTENDED_TIMEOUT_MS / 1000} seconds` : Buffer.from(stderr).toString(),
  );
}

function createGitError({ url }: GitOptions, errorText: string): DreamError {
  const displayUrl = stripCredentials(url);
  return new DreamError(
    'sync_unreachable',
    `Could not sync with ${displayUrl}: ${truncateEnd(collapseWhitespace(redactText(redactUrlCredentials(errorText, url))), MAX_ERROR_CHARS)}`,
    `Nothing is lost. Check that \`git ls-remote ${displayUrl}\` works without a prompt and that you may push there, then run \`dream sync\`.`,
  );
}
