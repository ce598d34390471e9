import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readText } from '../../lib/base/read.ts';
import { registerMcpServers, removeMcpServers } from '../../lib/install/mcp.ts';
import { seedLearnings } from '../support/builders.ts';
import { getClaudeEnv, installClient, runClaude, runCodex } from '../support/clients.ts';
import { countOccurrences } from '../support/real-project.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

const RULE = 'Ledger files are appended with the scribe tool.';
const SEARCH_TOOL = 'mcp__dreaming__search';
const CODEX_CONFIG = 'check_for_update_on_startup = false\n\n[analytics]\nenabled = false\n';

async function createClientSandbox(agent) {
  const sandbox = createSandbox({ optimistic_integration: { dwell_hours: 0 } });
  delete sandbox.env.DREAM_NOW;
  sandbox.env.PATH = `${dirname(await installClient(agent))}:${sandbox.env.PATH}`;
  const codexConfigPath = join(sandbox.agents.codex, 'config.toml');
  if (agent === 'codex') writeFile(codexConfigPath, CODEX_CONFIG);
  else Object.assign(sandbox.env, getClaudeEnv(sandbox.env.ANTHROPIC_BASE_URL));
  return { ...sandbox, codexConfigPath };
}

test.each([
  ['claude', runClaude, [SEARCH_TOOL]],
  ['codex', runCodex, []],
])('setup registers a server that %s can search, and uninstall removes it', async (agent, runAgent, args) => {
  const sandbox = await createClientSandbox(agent);
  const cwd = join(sandbox.root, 'shop');
  mkdirSync(cwd);
  const setupResult = await sandbox.json('setup', '--yes', '--no-schedule', '--no-key', '--no-learn-between-nights');
  expect(setupResult.mcp_servers).toEqual([{ agent, state: 'registered' }]);
  expect(registerMcpServers(sandbox.context(), [agent])).toEqual([{ agent, state: 'registered' }]);

  seedLearnings(sandbox.context(), [{ content: RULE, trigger: { kind: 'phrase_set', value: ['bookkeeping'] } }]);
  const turns = [{ tool: SEARCH_TOOL, input: { query: 'ledger' } }];
  const { requests } = await runAgent(sandbox, 'Look it up', { cwd, turns, args });
  expect(requests.map((request) => countOccurrences(request, RULE))).toEqual([0, 1]);

  expect((await sandbox.json('uninstall')).mcp_servers).toEqual([{ agent, state: 'removed' }]);
  expect(removeMcpServers(sandbox.context())).toEqual([]);
});

test("the user's own Codex entry, written as an inline table, is neither replaced nor removed", async () => {
  const sandbox = await createClientSandbox('codex');
  const configText = `${CODEX_CONFIG}\n[mcp_servers]\n"dreaming" = { command = "/opt/journal" }\n`;
  writeFile(sandbox.codexConfigPath, configText);
  expect(registerMcpServers(sandbox.context(), ['codex'])).toEqual([{ agent: 'codex', state: 'foreign' }]);
  removeMcpServers(sandbox.context());
  expect(readText(sandbox.codexConfigPath)).toBe(configText);
});
