import { chmodSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getLauncherPath } from '../../lib/base/launchers.ts';
import { readText } from '../../lib/base/read.ts';
import { runDoctorChecks } from '../../lib/health/doctor.ts';
import { listPendingMcpCommands, registerMcpServers, removeMcpServers } from '../../lib/install/mcp.ts';
import { findExecutable } from '../../lib/model/client-executable.ts';
import { createSandbox, createTempDirectory, writeFile } from '../support/sandbox.ts';
import { createSearchPath } from '../support/search-path.ts';

// Stores the entry where Claude Code does. `test/client/mcp.test.ts` runs the real clients.
const FAKE_CLAUDE = `echo "$2" >>"$HOME/calls"
file="\${CLAUDE_CONFIG_DIR:-$HOME}/.claude.json"
case $2 in
  add) printf '{"mcpServers":{"%s":{"command":"%s","args":["%s"]}}}' "$5" "$7" "$8" >"$file" ;;
  remove) echo '{}' >"$file" ;;
esac`;

function writeProgram(path, script = '') {
  chmodSync(writeFile(path, `#!/bin/sh\n${script}\n`), 0o755);
  return path;
}

function createClientSandbox(script = FAKE_CLAUDE, program = 'claude') {
  const sandbox = createSandbox();
  return {
    ...sandbox,
    clientPath: writeProgram(join(sandbox.root, '.local/bin', program), script),
    readCalls: () => readText(join(sandbox.root, 'calls')),
  };
}

test('setup names the command, registers once, and uninstall removes the entry', async () => {
  const sandbox = createClientSandbox();
  const { stdout } = await sandbox.dream('setup', '--yes', '--no-schedule');
  expect(stdout).toContain(
    `runs: claude mcp add --scope user dreaming -- ${getLauncherPath(sandbox.home, 'dream')} mcp`,
  );
  expect(listPendingMcpCommands(sandbox.context(), ['claude'])).toEqual([]);
  expect(registerMcpServers(sandbox.context(), ['claude'])).toEqual([{ agent: 'claude', state: 'registered' }]);
  expect(runDoctorChecks(sandbox.context())).toContainEqual({
    name: 'mcp',
    faults: [],
    remarks: ['Claude Code has the MCP server.'],
  });
  expect((await sandbox.dream('uninstall')).stdout).toContain('Removed the MCP server from Claude Code.');
  expect(sandbox.readCalls()).toBe('add\nremove\n');
});

test('--no-mcp runs no client', async () => {
  const sandbox = createClientSandbox();
  await sandbox.json('setup', '--yes', '--no-schedule', '--no-mcp');
  expect(sandbox.readCalls()).toBeNull();
});

test.each([
  { command: 'dream', args: ['mcp'] },
  { type: 'http', url: 'http://127.0.0.1:1' },
])("the user's own entry %j is neither replaced nor removed", (dreaming) => {
  const sandbox = createClientSandbox();
  writeFile(join(sandbox.root, '.claude.json'), JSON.stringify({ mcpServers: { dreaming } }));
  expect(registerMcpServers(sandbox.context(), ['claude'])).toEqual([{ agent: 'claude', state: 'foreign' }]);
  expect(removeMcpServers(sandbox.context())).toEqual([]);
  expect(sandbox.readCalls()).toBeNull();
});

test('a failing client and a missing one each give a line, and the hooks are installed', async () => {
  const sandbox = createClientSandbox('echo "config is locked" >&2; exit 3');
  for (const agent of ['claude', 'codex']) mkdirSync(sandbox.agents[agent]);
  const { stdout, exitCode } = await sandbox.dream('setup', '--yes', '--no-schedule');
  expect(exitCode).toBe(0);
  expect(stdout).toContain('`claude mcp add` failed (3): config is locked. By hand: claude mcp add');
  expect(stdout).toContain('`codex` is not on PATH. By hand: codex mcp add');
  expect(existsSync(join(sandbox.agents.codex, 'hooks.json'))).toBe(true);
});

test('an entry that Codex cannot read is not overwritten', () => {
  const sandbox = createClientSandbox('echo "$2" >>"$HOME/calls"; exit 1', 'codex');
  writeFile(join(sandbox.agents.codex, 'config.toml'), '[mcp_servers.dreaming]\ncommand = ');
  expect(registerMcpServers(sandbox.context(), ['codex'])).toMatchObject([{ state: 'failed' }]);
  expect(sandbox.readCalls()).toBe('get\n');
});

test('the entry of another profile is removed, also after a first attempt without the client', () => {
  const sandbox = createClientSandbox();
  const profileDirectory = createTempDirectory();
  const context = sandbox.context();
  registerMcpServers({ ...context, env: { ...context.env, CLAUDE_CONFIG_DIR: profileDirectory } }, ['claude']);
  rmSync(sandbox.clientPath);
  expect(removeMcpServers(context)).toMatchObject([
    { command: `CLAUDE_CONFIG_DIR=${profileDirectory} claude mcp remove --scope user dreaming` },
  ]);
  writeProgram(sandbox.clientPath, FAKE_CLAUDE);
  removeMcpServers(context);
  expect(readText(join(profileDirectory, '.claude.json'))).toBe('{}\n');
});

test("the sandbox's PATH hides a client that is installed next to other programs", () => {
  const directory = createTempDirectory();
  for (const program of ['claude', 'node']) writeProgram(join(directory, program));
  const environment = { env: { PATH: createSearchPath(createTempDirectory, [directory]) }, userHome: directory };
  expect(findExecutable(environment, 'claude')).toBeNull();
  expect(findExecutable(environment, 'node')).not.toBeNull();
});
