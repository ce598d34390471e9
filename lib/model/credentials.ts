// A key and its base URL are read, stored and used as a pair from one source.
import type { Environment, EnvironmentVariables } from '../base/environment.ts';
import { DreamError } from '../base/errors.ts';
import type { HomePaths } from '../base/paths.ts';
import { INSTALL_BASE_URL, readScheduleVariables } from '../base/schedule-variables.ts';
import type { Problem } from '../domain/run.ts';
import { readStoredVariable, saveVariables, trimValue } from './env-file.ts';
import { createModelProblem } from './failures.ts';

const KEY_VARIABLE = 'ANTHROPIC_API_KEY';
const BASE_URL_VARIABLE = 'ANTHROPIC_BASE_URL';
export const DEFAULT_BASE_URL = 'https://api.anthropic.com';

export interface Credentials {
  key: string;
  baseUrl: string;
}

/** The values of one source, the environment or `.env`. Null where it sets none. */
export interface PartialCredentials {
  key: string | null;
  baseUrl: string | null;
}

export interface SourcedCredentials extends Credentials {
  source: 'environment' | 'env_file';
}

export type ResolvedCredentials = { ok: true; credentials: SourcedCredentials } | { ok: false; problem: Problem };

const NO_API_KEY: Problem = {
  code: 'no_api_key',
  severity: 'yellow',
  message: 'There is no API key, so no model reads the evidence.',
  fix: 'Run `dream setup` to add a key, or `dream setup --no-key` to use no model.',
};

/** The credentials, or why there are none. Senders call `resolveDestination`, which checks consent first. */
export function resolveCredentials(environment: Pick<Environment, 'home' | 'env'>): ResolvedCredentials {
  const resolved = selectCredentials(environment);
  const problem = resolved.ok ? validateCredentials(resolved.credentials) : null;
  return problem ? { ok: false, problem } : resolved;
}

function selectCredentials({ home, env }: Pick<Environment, 'home' | 'env'>): ResolvedCredentials {
  const stored = readStoredCredentials(home);
  const exported = readExportedCredentials(env);
  const exportedUrl = exported.baseUrl ?? DEFAULT_BASE_URL;
  const shellUrl = readShellBaseUrl(env) ?? DEFAULT_BASE_URL;

  // A stored base URL is the destination that the user agreed to, so the environment cannot redirect requests.
  const requiredUrl = stored.baseUrl ?? shellUrl;
  // A stored pair also takes precedence over the exported key, which the user may have declined in setup.
  const isPairStored = stored.key !== null && stored.baseUrl !== null;
  if (exported.key !== null && !isPairStored && isSameUrl(exportedUrl, requiredUrl)) {
    return { ok: true, credentials: { key: exported.key, baseUrl: exportedUrl, source: 'environment' } };
  }
  // A key without a URL may belong to the shell's gateway or to the default host, so neither may receive it.
  if (stored.key !== null && (isPairStored || isSameUrl(shellUrl, DEFAULT_BASE_URL))) {
    return { ok: true, credentials: { key: stored.key, baseUrl: requiredUrl, source: 'env_file' } };
  }
  if (stored.key === null && exported.key === null) return { ok: false, problem: NO_API_KEY };
  const keySource = stored.key === null ? 'the environment' : home.env;
  const urlSource = stored.baseUrl === null ? 'the shell' : home.env;
  return {
    ok: false,
    problem: {
      code: 'api_key_unpaired',
      severity: 'red',
      message: `${KEY_VARIABLE} is from ${keySource}, but ${BASE_URL_VARIABLE} (${formatUrl(requiredUrl)}) is from ${urlSource}.`,
      fix: `Put the key and its ${BASE_URL_VARIABLE} together in ${home.env}. Anthropic's is ${DEFAULT_BASE_URL}.`,
    },
  };
}

function validateCredentials({ key, baseUrl }: Credentials): Problem | null {
  if (!isUsableKey(key))
    return createModelProblem(
      'api_key_rejected',
      `expected ${KEY_VARIABLE} to contain only letters, digits and _.~+/=:-`,
    );
  if (isUsableUrl(baseUrl)) return null;
  return {
    code: 'api_bad_base_url',
    severity: 'red',
    message: `Expected ${BASE_URL_VARIABLE} to be an http or https URL, got ${formatUrl(baseUrl)}.`,
    fix: `Correct it, in the form ${DEFAULT_BASE_URL}.`,
  };
}

export function readStoredCredentials(home: HomePaths): PartialCredentials {
  const key = readStoredVariable(home, KEY_VARIABLE);
  return { key, baseUrl: readStoredVariable(home, BASE_URL_VARIABLE) ?? (key === null ? null : readLauncherUrl(home)) };
}

// Version 0.1 stored the key in `.env` and its base URL in the schedule's launcher.
function readLauncherUrl(home: HomePaths): string | null {
  return trimValue(readScheduleVariables(home)?.[BASE_URL_VARIABLE]);
}

/** Copies the stored key's base URL from a 0.1 launcher to `.env`. Call it before the launcher is replaced or removed. */
export function migrateLauncherUrl(home: HomePaths): void {
  const { baseUrl } = readStoredCredentials(home);
  if (baseUrl !== null && readStoredVariable(home, BASE_URL_VARIABLE) === null)
    saveVariables(home, { [BASE_URL_VARIABLE]: baseUrl });
}

export function readExportedCredentials(env: EnvironmentVariables): PartialCredentials {
  return { key: trimValue(env[KEY_VARIABLE]), baseUrl: trimValue(env[BASE_URL_VARIABLE]) };
}

/** The base URL of this shell or, in a scheduled run, of the shell that installed the schedule. */
export function readShellBaseUrl(env: EnvironmentVariables): string | null {
  return trimValue(env[BASE_URL_VARIABLE]) ?? trimValue(env[INSTALL_BASE_URL]);
}

export function saveCredentials(home: HomePaths, credentials: Credentials): void {
  const problem = validateCredentials(credentials);
  if (problem) throw new DreamError(problem.code, problem.message, problem.fix);
  saveVariables(home, toVariables(credentials));
}

export function toVariables({ key, baseUrl }: Credentials): Record<string, string> {
  return { [BASE_URL_VARIABLE]: baseUrl, [KEY_VARIABLE]: key };
}

export function isUsableKey(key: string): boolean {
  return /^[\w.~+/=:-]+$/.test(key);
}

export function isUsableUrl(url: string): boolean {
  return /^https?:\/\/\S+$/i.test(url) && URL.canParse(url);
}

export function isSameUrl(left: string, right: string): boolean {
  const normalizeUrl = (url: string): string => (URL.parse(url)?.href ?? url).replace(/\/+$/, '');
  return normalizeUrl(left) === normalizeUrl(right);
}

/** `url` without its userinfo and query, which may contain secrets. */
export function formatUrl(url: string): string {
  return url.replace(/[^/]*@/, '').replace(/[?#].*/s, '');
}
