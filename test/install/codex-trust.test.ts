import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getHookCommand } from '../../lib/agents/command-hooks/installer.ts';
import { applyHooks } from '../../lib/agents/command-hooks/settings-file.ts';
import { computeSha256 } from '../../lib/base/hash.ts';
import { installHooks, removeHooks } from '../../lib/install/hooks.ts';
import { findInstallationProblems } from '../../lib/install/problems.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

const USER_HANDLER = { type: 'command', command: 'echo user' };

test("uninstalling preserves the index of the user's later hook, and reinstalling reuses the placeholder", () => {
  const context = createSandbox().context();
  const path = installHooks(context, 'codex');
  const readHooks = () => JSON.parse(readFileSync(path, 'utf8')).hooks;
  const hooks = readHooks();
  hooks.SessionStart.push({ hooks: [USER_HANDLER] });
  writeFile(path, JSON.stringify({ hooks }));
  removeHooks(context);
  expect(readHooks()).toEqual({ SessionStart: [{ hooks: [] }, { hooks: [USER_HANDLER] }] });
  installHooks(context, 'codex');
  expect(readHooks()).toEqual(hooks);
});

test("removing a handler preserves the index of the user's handler in the same group", () => {
  const settings = { hooks: { Stop: [{ hooks: [{ type: 'command', command: 'ours' }, USER_HANDLER] }] } };
  expect(applyHooks(settings, 'ours', {}, true).hooks.Stop).toEqual([
    { hooks: [{ type: 'command', command: 'true' }, USER_HANDLER] },
  ]);
});

test('a Codex hook is reported unless its current hash is trusted at its index and it is enabled', () => {
  const sandbox = createSandbox();
  const path = installHooks(sandbox.context(), 'codex');
  const command = JSON.stringify(getHookCommand(sandbox.home, 'codex'));
  const hash = computeSha256(
    `{"event_name":"post_tool_use","hooks":[{"async":false,"command":${command},"timeout":10,"type":"command"}],"matcher":"Bash"}`,
  );
  const getWarning = (indexes, trustedHash, suffix = '') => {
    const table = `[hooks.state."${path}:post_tool_use:${indexes}"]\ntrusted_hash = "sha256:${trustedHash}"\n${suffix}`;
    writeFile(join(sandbox.agents.codex, 'config.toml'), table);
    return findInstallationProblems(sandbox).find(({ code }) => code === 'hooks_untrusted').message;
  };
  expect(getWarning('0:0', hash)).not.toContain('PostToolUse');
  expect(getWarning('0:0', hash)).toContain('SessionStart');
  expect(getWarning('1:0', hash)).toContain('PostToolUse');
  expect(getWarning('0:0', 'abc')).toContain('PostToolUse');
  expect(getWarning('0:0', hash, 'enabled = false\n')).toContain('PostToolUse');
});
