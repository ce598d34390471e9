// Drives the real agent clients in a sandbox, against a scripted model.
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { acquireLock } from '../../lib/base/lock.ts';
import { writeFile } from './sandbox.ts';
import { startScriptedModel } from './scripted-model.ts';

const PACKAGE_SPECS = {
  claude: '@anthropic-ai/claude-code@2.1.358',
  codex: '@openai/codex@0.177.4',
  opencode: 'opencode-ai@1.19.6',
  copilot: '@github/copilot@1.0.102',
};
const CACHE_DIRECTORY = join(tmpdir(), `dreaming-clients-${userInfo().uid}`);
const INSTALL_LOCK_TIMEOUT_MS = 280_000;
const RUN_TIMEOUT_MS = 120_000;
export const DUMMY_KEY = 'dummy-key-for-a-loopback-model';

/** Returns the executable path of a client in `PACKAGE_SPECS`, which is installed from npm on first use. */
export async function installClient(clientName) {
  const installDirectory = join(CACHE_DIRECTORY, PACKAGE_SPECS[clientName].replace(/^@/, '').replaceAll(/\W+/g, '-'));
  const lock = await acquireLock(`${installDirectory}.lock`, INSTALL_LOCK_TIMEOUT_MS);
  if (!lock)
    throw new Error(
      `Timed out after ${INSTALL_LOCK_TIMEOUT_MS} ms waiting for another process to install ${PACKAGE_SPECS[clientName]}.`,
    );
  try {
    if (!existsSync(installDirectory)) await installPackage(PACKAGE_SPECS[clientName], installDirectory);
  } finally {
    lock.release();
  }
  return join(installDirectory, 'node_modules', '.bin', clientName);
}

async function installPackage(packageSpec, installDirectory) {
  const tempDirectory = `${installDirectory}.tmp`;
  rmSync(tempDirectory, { recursive: true, force: true });
  writeFile(join(tempDirectory, 'package.json'), '{}');
  await execa('npm', ['install', '--prefix', tempDirectory, '--no-audit', '--no-fund', packageSpec], {
    cwd: tempDirectory,
  });
  renameSync(tempDirectory, installDirectory);
}

/** The environment variables, in addition to `sandbox.env`, that make `claude` connect only to `url`. */
export function getClaudeEnv(url) {
  return {
    ANTHROPIC_API_KEY: DUMMY_KEY,
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '1',
  };
}

/**
 * Runs one headless Claude Code session. Options: `turns` (see `startScriptedModel`), `cwd`, and extra `args`.
 * Returns execa's result, plus the bodies of the `requests` that the model received.
 */
export async function runClaude(sandbox, prompt, { turns = [], cwd = sandbox.root, args = [] } = {}) {
  const model = await startScriptedModel(turns);
  const clientArgs = ['-p', prompt, '--permission-mode', 'default', '--allowedTools', 'Bash', ...args];
  return runClient(
    await installClient('claude'),
    clientArgs,
    { cwd, env: { ...sandbox.env, ...getClaudeEnv(model.url) } },
    model,
  );
}

/** Like `runClaude`, for `codex exec`. */
export async function runCodex(sandbox, prompt, { turns = [], cwd = sandbox.root, args = [] } = {}) {
  const model = await startScriptedModel(turns);
  mkdirSync(sandbox.agents.codex, { recursive: true });
  const clientArgs = ['exec', '--skip-git-repo-check', ...getCodexArguments(model.url), ...args, prompt];
  return runClient(
    await installClient('codex'),
    clientArgs,
    { cwd, env: { ...sandbox.env, LOOPBACK_KEY: DUMMY_KEY } },
    model,
  );
}

/** The arguments that make `codex` connect only to `url`. It also needs `LOOPBACK_KEY` in its environment. */
export function getCodexArguments(url) {
  const settings = [
    'model_provider="loopback"',
    `model_providers.loopback={name="loopback",base_url="${url}/v1",wire_api="responses",env_key="LOOPBACK_KEY"}`,
    'analytics.enabled=false',
    'check_for_update_on_startup=false',
    'features.plugins=false',
    'features.apps=false',
    // Codex's own sandbox needs kernel features that containers lack. The only commands are the script's.
    'sandbox_mode="danger-full-access"',
  ];
  return settings.flatMap((setting) => ['-c', setting]);
}

/** The environment variables that make `copilot` connect only to `url`, without a login. */
export function getCopilotEnv(url) {
  return {
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_TYPE: 'anthropic',
    COPILOT_PROVIDER_BASE_URL: url,
    COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
    COPILOT_MODEL: 'loopback',
    // The client unpacks 235 MB on its first start.
    COPILOT_CACHE_HOME: join(CACHE_DIRECTORY, 'copilot-cache'),
  };
}

/** Like `runClaude`, for `copilot -p` in `sandbox.cwd`. */
export async function runCopilot(sandbox, prompt, { turns = [], args = [] } = {}) {
  const model = await startScriptedModel(turns);
  return runClient(
    await installClient('copilot'),
    ['-p', prompt, '--allow-all-tools', ...args],
    { cwd: sandbox.cwd, env: { ...sandbox.env, ...getCopilotEnv(model.url) } },
    model,
  );
}

export async function runClient(executable, clientArgs, options, { requests }) {
  const result = await execa(executable, clientArgs, {
    ...options,
    extendEnv: false,
    stdin: 'ignore',
    timeout: RUN_TIMEOUT_MS,
    reject: false,
  });
  return Object.assign(result, { requests });
}
