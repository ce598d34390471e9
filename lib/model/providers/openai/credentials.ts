// The key and its base URL are read, stored and used as a pair from one source.
import type { Environment, EnvironmentVariables } from '../../../base/environment.ts';
import type { HomePaths } from '../../../base/paths.ts';
import type { Problem } from '../../../domain/run.ts';
import { formatUrl, isSameUrl, isUsableKey, isUsableUrl, type PartialCredentials } from '../../credentials.ts';
import { readStoredVariable, trimValue } from '../../env-file.ts';

const KEY_VARIABLE = 'OPENAI_API_KEY';
const BASE_URL_VARIABLE = 'OPENAI_BASE_URL';
export const OPENAI_DEFAULT_URL = 'https://api.openai.com/v1';

export interface OpenaiCredentials {
  /** Null for a server that needs no key. */
  key: string | null;
  baseUrl: string;
}

export function readStoredOpenaiCredentials(home: HomePaths): PartialCredentials {
  return { key: readStoredVariable(home, KEY_VARIABLE), baseUrl: readStoredVariable(home, BASE_URL_VARIABLE) };
}

export function readExportedOpenaiCredentials(env: EnvironmentVariables): PartialCredentials {
  return { key: trimValue(env[KEY_VARIABLE]), baseUrl: trimValue(env[BASE_URL_VARIABLE]) };
}

export function toOpenaiVariables({ key, baseUrl }: OpenaiCredentials): Record<string, string> {
  return { [BASE_URL_VARIABLE]: baseUrl, [KEY_VARIABLE]: key ?? '' };
}

/** The pair in `.env` if it holds either variable, else the pair in the environment. */
export function resolveOpenaiCredentials({
  home,
  env,
}: Pick<Environment, 'home' | 'env'>): (OpenaiCredentials & { source: string }) | Problem {
  const stored = readStoredOpenaiCredentials(home);
  const exported = readExportedOpenaiCredentials(env);
  const exportedUrl = exported.baseUrl ?? OPENAI_DEFAULT_URL;
  if (stored.key !== null && stored.baseUrl === null && !isSameUrl(exportedUrl, OPENAI_DEFAULT_URL)) {
    return {
      code: 'api_key_unpaired',
      severity: 'red',
      message: `${KEY_VARIABLE} is from ${home.env}, but ${BASE_URL_VARIABLE} (${formatUrl(exportedUrl)}) is from the shell.`,
      fix: `Put the key and its ${BASE_URL_VARIABLE} together in ${home.env}.`,
    };
  }
  const credentials =
    stored.key === null && stored.baseUrl === null
      ? { key: exported.key, baseUrl: exportedUrl, source: KEY_VARIABLE }
      : { key: stored.key, baseUrl: stored.baseUrl ?? OPENAI_DEFAULT_URL, source: home.env };
  return validateOpenaiCredentials(credentials) ?? credentials;
}

export function validateOpenaiCredentials({ key, baseUrl }: OpenaiCredentials): Problem | null {
  const createProblem = (code: string, message: string): Problem => ({
    code,
    severity: 'red',
    message,
    fix: `Run \`dream setup --backend openai --base-url <url> --model <name>\`. To store a key, export ${KEY_VARIABLE} and its ${BASE_URL_VARIABLE} first.`,
  });
  if (!isUsableUrl(baseUrl))
    return createProblem(
      'api_bad_base_url',
      `Expected ${BASE_URL_VARIABLE} to be an http or https URL, got ${formatUrl(baseUrl)}.`,
    );
  if (key === null && isSameUrl(baseUrl, OPENAI_DEFAULT_URL))
    return createProblem('openai_key_missing', `Expected ${KEY_VARIABLE} for ${OPENAI_DEFAULT_URL}, got none.`);
  if (key !== null && !isUsableKey(key))
    return createProblem('api_key_rejected', `Expected ${KEY_VARIABLE} to contain only letters, digits and _.~+/=:-`);
  return null;
}

export function isLoopbackUrl(url: string): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(URL.parse(url)?.hostname ?? '');
}

/** Whether the server is taken to be the user's own: it is on this machine, or has no key to bill. */
export function isSelfHosted({ key, baseUrl }: OpenaiCredentials): boolean {
  return key === null || isLoopbackUrl(baseUrl);
}
