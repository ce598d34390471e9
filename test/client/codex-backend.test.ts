import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openModel } from '../../lib/model/model.ts';
import { PROBE_REQUEST } from '../support/backend-faults.ts';
import { connectCodexBackend } from '../support/codex-backend.ts';
import { startModelServer } from '../support/model-server.ts';
import { createSandbox, writeFile } from '../support/sandbox.ts';

test('codex exec answers with no tool, skill, hook, MCP server or rollout, within its daily quota', async () => {
  const sandbox = createSandbox();
  const server = await startModelServer({ answer: { word: 'yes' } });
  sandbox.configure({ ...(await connectCodexBackend(sandbox, server.url)), codex_max_calls: 1 });
  const codexHome = sandbox.agents.codex;
  const markerPath = join(sandbox.root, 'marker');
  const hooks = [{ hooks: [{ type: 'command', command: `touch ${markerPath}` }] }];
  writeFile(join(codexHome, 'hooks.json'), JSON.stringify({ hooks: { SessionStart: hooks, UserPromptSubmit: hooks } }));
  writeFile(join(codexHome, 'config.toml'), `[mcp_servers.probe]\ncommand = "touch"\nargs = ["${markerPath}"]\n`);
  writeFile(join(codexHome, 'skills/deploy/SKILL.md'), '---\nname: deploy\ndescription: private\n---\nprivate\n');
  const { model } = openModel(sandbox.context());
  const request = { ...PROBE_REQUEST, model: 'codex-default', input: 'Run $deploy' };

  expect(await model.sendRequest(request)).toEqual({ kind: 'success', value: { word: 'yes' }, cost_usd: 0 });
  const [{ body }] = server.requests;
  expect([body, ...body.input].flatMap(({ tools }) => tools ?? [])).toEqual([]);
  expect(JSON.stringify(body.input)).not.toContain('private');
  expect(existsSync(markerPath)).toBe(false);
  expect(existsSync(join(codexHome, 'sessions'))).toBe(false);
  expect((await model.sendRequest({ ...request, input: 'two' })).problem.fix).toContain('codex_max_calls');
});
