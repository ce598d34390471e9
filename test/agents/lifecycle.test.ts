import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { getAgent } from '../../lib/agents/registry.ts';
import { readInstructionRules } from '../../lib/audit/rules.ts';
import { runMineStep } from '../mine/support.ts';
import { createCopilotSession } from '../support/copilot.ts';
import { createOpenCodeDatabase } from '../support/opencode-database.ts';
import { createSandbox, readDirectoryFiles, writeFile } from '../support/sandbox.ts';

const RULE = 'From now on, always rotate the otter keys.';

/** Each creates a session in `cwd`, and returns its `id` and an `addTurn(text)` that saves a turn. */
const SESSION_FACTORIES = {
  copilot(sandbox, cwd, isKnownVersion) {
    const session = createCopilotSession({ cwd, version: isKnownVersion ? 1 : 2 });
    return { id: session.id, addTurn: (text) => session.user(text).say('Noted.').save(sandbox) };
  },
  opencode: (sandbox, cwd, isKnownVersion) =>
    createOpenCodeDatabase(sandbox).addSession({ cwd, version: isKnownVersion ? '1.19.6' : '2.0.0' }),
};

describe.each([
  ['copilot', 'copilot-instructions.md', '.github/copilot-instructions.md'],
  ['opencode', 'AGENTS.md', 'CONTEXT.md'],
])('%s', (agentId, userFileName, projectFileName) => {
  const agent = getAgent(agentId);

  function createFixture({ isKnownVersion = true, config = {} } = {}) {
    const sandbox = createSandbox({ optimistic_integration: { enabled: 'active' }, ...config });
    const cwd = join(sandbox.root, 'shop');
    mkdirSync(cwd);
    const session = SESSION_FACTORIES[agentId](sandbox, cwd, isKnownVersion);
    session.addTurn(RULE);
    const readHomeText = () => JSON.stringify(readDirectoryFiles(sandbox.home.root));
    return { sandbox, session, readHomeText };
  }

  test('a forgotten session leaves no text, and is not mined again', async () => {
    const { sandbox, session, readHomeText } = createFixture();
    await sandbox.json('learn');
    expect(await sandbox.json('list', '--project', 'shop')).toMatchObject([
      { content: expect.stringContaining('otter') },
    ]);
    await sandbox.json('forget', '--session', session.id, '--yes');
    session.addTurn('From now on, never print the otter keys.');
    await sandbox.json('learn');
    expect(readHomeText()).not.toContain('otter');
  });

  test('an excluded project leaves no text, and is learned from once the exclusion is lifted', async () => {
    const { sandbox, readHomeText } = createFixture({ config: { exclude_projects: ['shop'] } });
    await sandbox.json('learn');
    expect(readHomeText()).not.toContain('otter');
    await sandbox.json('config', 'set', 'exclude_projects', '[]');
    await sandbox.json('learn');
    expect(await sandbox.json('list', '--project', 'shop')).toHaveLength(1);
  });

  test('an unknown format version is not learned from, and health names the client while the session grows', async () => {
    const { sandbox, session, readHomeText } = createFixture({ isKnownVersion: false });
    await runMineStep(sandbox);
    session.addTurn('From now on, never print the otter keys.');
    await sandbox.night();
    expect(JSON.parse(readFileSync(join(sandbox.home.state, 'health.json'), 'utf8'))).toMatchObject({
      status: 'yellow',
    });
    expect((await sandbox.dream('status')).stdout).toContain(`The format of ${agent.displayName} may have changed`);
    expect(readHomeText()).not.toContain('otter');
  });

  test('doctor reports deleted hooks in a relocated directory, setup restores them and uninstall deletes them', async () => {
    const sandbox = createSandbox();
    const directory = (sandbox.env[agent.directoryVariable] = join(sandbox.root, "the agent's $files"));
    mkdirSync(directory);
    const runSetup = () => sandbox.json('setup', '--yes', '--no-schedule');
    const [{ file }] = (await runSetup()).hooks;
    expect((await sandbox.dream('doctor')).exitCode).toBe(0);
    rmSync(file);
    expect(await sandbox.dream('doctor')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining('hooks are missing'),
    });
    await runSetup();
    expect(existsSync(file)).toBe(true);
    await sandbox.json('uninstall');
    expect(readDirectoryFiles(directory)).toEqual({});
  });

  test('the audit reads the instruction files that only this agent loads', () => {
    const sandbox = createSandbox();
    writeFile(join(sandbox.agents[agentId], userFileName), 'Never force-push.');
    writeFile(join(sandbox.root, 'shop', projectFileName), 'Never edit dist/.');
    const rules = readInstructionRules(sandbox.context(), join(sandbox.root, 'shop'), { hasDirectory: () => false });
    expect(rules).toMatchObject([
      { text: 'Never force-push.', sources: [{ agent: { id: agentId } }] },
      { text: 'Never edit dist/.', sources: [{ agent: { id: agentId } }] },
    ]);
  });
});
