// Drives the real OpenCode in a sandbox, against a scripted model.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { DUMMY_KEY, installClient, runClient } from './clients.ts';
import { startScriptedModel } from './scripted-model.ts';

const DISABLED_FEATURES = ['AUTOUPDATE', 'MODELS_FETCH', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'];

/** The environment variables, in addition to `sandbox.env`, that make `opencode` connect only to `url`. */
export function getOpenCodeEnv(url) {
  const provider = {
    npm: '@ai-sdk/anthropic',
    options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
    models: { m: {} },
  };
  const config = {
    share: 'disabled',
    lsp: false,
    enabled_providers: ['loopback'],
    model: 'loopback/m',
    provider: { loopback: provider },
    // A title request would consume a scripted turn.
    agent: { title: { disable: true } },
  };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    // OpenCode installs its plugin package at each start.
    npm_config_offline: 'true',
    ...Object.fromEntries(DISABLED_FEATURES.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
  };
}

/** Like `runClaude`, for `opencode run` in `sandbox.cwd`. */
export async function runOpenCode(sandbox, prompt, { turns = [] } = {}) {
  const model = await startScriptedModel(turns);
  const env = { ...sandbox.env, ...getOpenCodeEnv(model.url) };
  // A short run can exit while its npm install holds a lock, for which the next run would wait 60 seconds.
  rmSync(join(sandbox.root, '.local/state/opencode/locks'), { recursive: true, force: true });
  return runClient(await installClient('opencode'), ['run', prompt], { cwd: sandbox.cwd, env }, model);
}

/**
 * Starts `opencode serve` in `sandbox.cwd`: the server behind its terminal interface and its desktop app. `turns` are
 * those of `startScriptedModel`. The server runs until the test ends.
 */
export async function startOpenCodeServer(sandbox, turns) {
  const { url: modelUrl, requests } = await startScriptedModel(turns);
  const server = execa(await installClient('opencode'), ['serve', '--hostname', '127.0.0.1', '--port', '0'], {
    cwd: sandbox.cwd,
    env: { ...sandbox.env, ...getOpenCodeEnv(modelUrl) },
    extendEnv: false,
    reject: false,
  });
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await server;
  });
  let stdout = '';
  const url = await new Promise<string>((resolve, reject) => {
    server.stdout.on('data', (chunk) => {
      const match = /(http:\S+)\n/.exec((stdout += chunk));
      if (match) resolve(match[1]);
    });
    void server.then(({ stderr }) => reject(new Error(`Expected opencode serve to listen, but it exited: ${stderr}`)));
  });
  async function postJson(path, body = {}) {
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${url}/${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
    if (!response.ok)
      throw new Error(`Expected status 200 from ${path}, got ${response.status}: ${await response.text()}`);
    return response.json();
  }
  /** With a `sourceId`, the session is a fork of that one. */
  async function createSession(sourceId?) {
    const { id } = await postJson(sourceId ? join('session', sourceId, 'fork') : 'session');
    const postAction = (action, body) => postJson(join('session', id, action), body);
    return { id, postAction, sendPrompt: (text) => postAction('message', { parts: [{ type: 'text', text }] }) };
  }
  const isIdle = async () => Object.keys(await (await fetch(`${url}/session/status`)).json()).length === 0;
  return { requests, createSession, isIdle };
}
