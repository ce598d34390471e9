import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DreamError } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { readText } from '../base/read.ts';
import { writeFileAtomic } from '../base/write.ts';
import type { Context } from '../domain/context.ts';
import { editConfig } from '../config/edit.ts';
import { stripCredentials } from '../text/remote-url.ts';

/** Validates `input` as a git remote. A path is made absolute, so that it works from any directory. */
export function parseRemote({ userHome }: Pick<Context, 'userHome'>, input: string): string {
  const url = input.trim();
  if (url === '' || /^-|\p{Cc}/u.test(url)) {
    throw new DreamError(
      'usage',
      `Expected a git remote, got ${JSON.stringify(stripCredentials(url))}.`,
      'Give the URL or path that `git clone` would take.',
    );
  }
  return /^[^/]+:/.test(url) ? url : resolve(url.replace(/^~(?=\/|$)/, () => userHome));
}

/** The configured remote, including the credentials that it was saved with. */
export function readSavedRemote(context: Context): string | null {
  const { sync_remote } = context.config;
  if (sync_remote === null) return null;
  const urlWithCredentials = readText(getCredentialsPath(context.home));
  return urlWithCredentials !== null && stripCredentials(urlWithCredentials) === sync_remote
    ? urlWithCredentials
    : parseRemote(context, sync_remote);
}

/** A null `url` disables sync. Credentials are stored outside the config, which is printed and shown on the review page. */
export function saveRemote(home: HomePaths, url: string | null): void {
  if (url !== null && stripCredentials(url) !== url) writeFileAtomic(getCredentialsPath(home), url);
  else rmSync(getCredentialsPath(home), { force: true });
  editConfig(home, { sync_remote: url === null ? undefined : stripCredentials(url) });
}

function getCredentialsPath(home: HomePaths): string {
  return join(home.state, 'sync-login');
}
