// Runs the clients' terminal interfaces in tmux, because only a prompt that is entered there counts as the user's.
import { join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { DUMMY_KEY, getClaudeEnv, getCodexArguments, getCopilotEnv, installClient } from './clients.ts';
import { getOpenCodeEnv } from './opencode-client.ts';
import { writeFile } from './sandbox.ts';
import { startScriptedModel } from './scripted-model.ts';

/** Each answers the client's first-run questions in its config, and returns its arguments and environment. */
const LAUNCHERS = {
  claude({ root, cwd }, url) {
    const state = {
      hasCompletedOnboarding: true,
      customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)], rejected: [] },
      projects: { [cwd]: { hasTrustDialogAccepted: true } },
    };
    writeFile(join(root, '.claude.json'), JSON.stringify(state));
    return { args: ['--permission-mode', 'default'], env: { ...getClaudeEnv(url), DISABLE_AUTOUPDATER: '1' } };
  },
  codex({ agents, cwd }, url) {
    writeFile(join(agents.codex, 'config.toml'), `[projects.${JSON.stringify(cwd)}]\ntrust_level = "trusted"\n`);
    return { args: [...getCodexArguments(url), '--dangerously-bypass-hook-trust'], env: { LOOPBACK_KEY: DUMMY_KEY } };
  },
  copilot({ agents, cwd }, url) {
    writeFile(join(agents.copilot, 'config.json'), JSON.stringify({ trustedFolders: [cwd] }));
    return { args: ['--allow-all-tools', '--interactive'], env: getCopilotEnv(url) };
  },
  opencode: (_sandbox, url) => ({ args: ['--prompt'], env: getOpenCodeEnv(url) }),
};

/** Opens `agent` in `sandbox.cwd` with a first `prompt`. The session stays open until the test ends. */
export async function openInteractiveSession(sandbox, agent, prompt, turns = []) {
  const { url, requests } = await startScriptedModel(turns);
  const { args, env } = LAUNCHERS[agent](sandbox, url);
  const options = { cwd: sandbox.cwd, env: { ...sandbox.env, ...env, LANG: 'C.UTF-8' }, extendEnv: false };
  const runTmux = (...tmuxArgs) => execa('tmux', ['-S', join(sandbox.root, 'tmux.sock'), ...tmuxArgs], options);
  await runTmux('new-session', '-d', '-x', '150', '-y', '50', await installClient(agent), ...args, prompt);
  onTestFinished(async () => {
    const pid = Number((await runTmux('display-message', '-p', '#{pane_pid}')).stdout);
    // SIGKILL, so that no SessionEnd hook writes to the sandbox while it is deleted.
    process.kill(-pid, 'SIGKILL');
  });
  const readScreen = async () => (await runTmux('capture-pane', '-p')).stdout;
  /** Waits for `condition`, and shows the screen if it times out. */
  const waitUntil = (condition) =>
    vi.waitUntil(condition, { timeout: 150_000, interval: 50 }).catch(async (error) => {
      throw new Error(`${error.message}\n${await readScreen()}`);
    });
  /** Sends tmux `keys`, and waits until the screen contains `expectedText`. */
  const pressKeys = async (keys, expectedText) => {
    await runTmux('send-keys', ...keys);
    await waitUntil(async () => (await readScreen()).includes(expectedText));
  };
  return {
    requests,
    waitUntil,
    pressKeys,
    async submitText(text, expectedText = text) {
      await pressKeys(['-l', text], text);
      await pressKeys(['Enter'], expectedText);
    },
  };
}
