import { expect, test } from 'vitest';
import { openStore } from '../../lib/learnings/store.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { runClaude, runCodex } from '../support/clients.ts';
import { openInteractiveSession } from '../support/interactive-clients.ts';
import { startModelServer } from '../support/model-server.ts';
import { countOccurrences, setUpAgentProject } from '../support/real-project.ts';

// Only a model takes the first for a rule.
const CORRECTION = 'No, append to the ledger with scribe, not echo.';
const EXPLICIT_RULE = 'From now on, always append to the ledger with scribe.';
const RUNNERS = {
  claude: (sandbox) => runClaude(sandbox, 'Hello', { cwd: sandbox.cwd }),
  codex: (sandbox) => runCodex(sandbox, 'Hello', { cwd: sandbox.cwd, args: ['--dangerously-bypass-hook-trust'] }),
};

test.each([
  ['claude', 'a model'],
  ['claude', 'no model'],
  ['codex', 'a model'],
  ['codex', 'no model'],
])("a rule typed in %s is in the next session's first request, with %s and no night", async (agent, model) => {
  const hasModel = model === 'a model';
  const sandbox = await setUpAgentProject(agent, [hasModel ? '--key' : '--no-key']);
  if (hasModel) {
    (await startModelServer()).connect(sandbox);
    await sandbox.runSetup();
  }
  const rule = hasModel ? CORRECTION : EXPLICIT_RULE;
  const session = await openInteractiveSession(sandbox, agent, rule);
  const isIdle = () => readRuns(sandbox.home).runs.every(({ state }) => state !== 'running');
  await session.waitUntil(() => openStore(sandbox.context()).transactions.length > 0 && isIdle());
  await sandbox.json('config', 'set', 'learn_between_nights', 'false');

  const { requests } = await RUNNERS[agent](sandbox);
  expect(countOccurrences(requests[0], 'append to the ledger with scribe')).toBe(1);
  expect(new Set(readRuns(sandbox.home).runs.map(({ kind }) => kind))).toEqual(new Set(['learn']));
});
