import { readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readStoredCredentials, resolveCredentials, saveCredentials } from '../../lib/model/credentials.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

test.each([
  'ANTHROPIC_API_KEY=key-1',
  '\ufeffANTHROPIC_API_KEY=key-1\r\nOTHER=2\r\n',
  '# mine\n\nexport ANTHROPIC_API_KEY="key-1" # work\n',
  "  anthropic_api_key = 'key-1'  \n",
  'ANTHROPIC_API_KEY: key-1\n',
  'ANTHROPIC_API_KEY=“key-1”\u200b\n',
  'ANTHROPIC_API_KEY=old\nANTHROPIC_API_KEY=key-1\n',
])('reads the key from %j', (text) => {
  const sandbox = createSandbox();
  writeFile(sandbox.home.env, text);
  expect(readStoredCredentials(sandbox.home).key).toBe('key-1');
});

// These URLs are only compared. No test in this file sends a request.
const DEFAULT_URL = 'https://api.anthropic.com';
const SHELL_URL = 'http://127.0.0.1:1';
const FILE_URL = 'http://127.0.0.1:2';
const SHELL_KEY = { ANTHROPIC_API_KEY: 'shell-key' };
const SHELL_PAIR = { ...SHELL_KEY, ANTHROPIC_BASE_URL: SHELL_URL };
const FILE_KEY = 'ANTHROPIC_API_KEY=file-key\n';
const FILE_PAIR = `${FILE_KEY}ANTHROPIC_BASE_URL=${FILE_URL}\n`;

function resolveTestCredentials(env, envFileText) {
  const { home } = createSandbox();
  writeFile(home.env, envFileText);
  return resolveCredentials({ home, env });
}

test.each([
  [SHELL_KEY, '', 'shell-key', DEFAULT_URL],
  [SHELL_PAIR, '', 'shell-key', SHELL_URL],
  [{}, FILE_KEY, 'file-key', DEFAULT_URL],
  [{ ANTHROPIC_API_KEY: '' }, FILE_KEY, 'file-key', DEFAULT_URL],
  [SHELL_KEY, FILE_KEY, 'shell-key', DEFAULT_URL],
  [SHELL_PAIR, FILE_KEY, 'shell-key', SHELL_URL],
  [SHELL_KEY, FILE_PAIR, 'file-key', FILE_URL],
  [SHELL_PAIR, FILE_PAIR, 'file-key', FILE_URL],
  [{ ANTHROPIC_BASE_URL: SHELL_URL }, FILE_PAIR, 'file-key', FILE_URL],
  [{ ...SHELL_KEY, ANTHROPIC_BASE_URL: `${FILE_URL}/` }, `ANTHROPIC_BASE_URL=${FILE_URL}`, 'shell-key', `${FILE_URL}/`],
  [{ ...SHELL_KEY, ANTHROPIC_BASE_URL: FILE_URL }, FILE_PAIR, 'file-key', FILE_URL],
])('environment %j and .env %j resolve to key %s and base URL %s', (env, envFileText, key, baseUrl) => {
  expect(resolveTestCredentials(env, envFileText).credentials).toMatchObject({ key, baseUrl });
});

test.each([
  [{ ANTHROPIC_BASE_URL: SHELL_URL }, '', 'no_api_key'],
  [{ ANTHROPIC_BASE_URL: SHELL_URL }, FILE_KEY, 'api_key_unpaired'],
  [{ DREAM_INSTALL_BASE_URL: SHELL_URL }, FILE_KEY, 'api_key_unpaired'],
  [{ ...SHELL_KEY, DREAM_INSTALL_BASE_URL: SHELL_URL }, '', 'api_key_unpaired'],
  [SHELL_KEY, `ANTHROPIC_BASE_URL=${FILE_URL}`, 'api_key_unpaired'],
  [SHELL_PAIR, `ANTHROPIC_BASE_URL=${FILE_URL}`, 'api_key_unpaired'],
  [{}, `${FILE_KEY}ANTHROPIC_BASE_URL=localhost:4000`, 'api_bad_base_url'],
])('environment %j and .env %j fail with %s', (env, envFileText, code) => {
  expect(resolveTestCredentials(env, envFileText).problem.code).toBe(code);
});

test('saveCredentials replaces the stored pair, preserves other lines, and sets mode 0600', () => {
  const { home } = createSandbox();
  writeFile(
    home.env,
    `# proxy\r\nANTHROPIC_BASE_URL=${SHELL_URL}\r\nHTTPS_PROXY=x\r\nexport ANTHROPIC_API_KEY=old\r\n`,
  );
  saveCredentials(home, { key: 'new-key', baseUrl: FILE_URL });
  expect(readFileSync(home.env, 'utf8')).toBe(
    `# proxy\nHTTPS_PROXY=x\nANTHROPIC_BASE_URL=${FILE_URL}\nANTHROPIC_API_KEY=new-key\n`,
  );
  expect(statSync(home.env).mode & 0o777).toBe(0o600);
  expect(() => saveCredentials(home, { key: 'a\nOTHER=b', baseUrl: FILE_URL })).toThrow(/key/);
});
