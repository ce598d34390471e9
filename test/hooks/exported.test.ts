import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exportBlock } from '../../lib/operations/export-block.ts';
import { BLOCK_START, formatEntry, parseExportedEntries } from '../../lib/text/export-block.ts';
import { createHookSandbox } from '../support/hooks.ts';

function createExportSandbox(content) {
  const sandbox = createHookSandbox([content]);
  const runExport = () => exportBlock(sandbox.context(), join(sandbox.cwd, 'AGENTS.md'), {});
  runExport();
  return { ...sandbox, runExport, id: sandbox.seededLearnings[0].id };
}

test('an edit replaces the exported text once per session, until the next export', async () => {
  const sandbox = createExportSandbox('Install with yarn.');
  await sandbox.startSession();
  await sandbox.json('edit', sandbox.id, 'Install with:\n  pnpm i');
  const expected = /Disregard.*"Install with yarn\."[^]*\n {2}pnpm i\n/;
  expect((await sandbox.submitPrompt('Hello')).context).toMatch(expected);
  expect((await sandbox.submitPrompt('Install with pnpm')).stdout).toBe('');
  const { context } = await sandbox.startSession({ session_id: 's2' });
  expect(context).toMatch(expected);
  expect(context.match(/pnpm/g)).toHaveLength(1);
  sandbox.runExport();
  expect((await sandbox.startSession({ session_id: 's3' })).stdout).toBe('');
});

test('an edit that is exported during a session still reaches that session', async () => {
  const sandbox = createExportSandbox({ content: 'Install with yarn.', source: 'user-stated' });
  await sandbox.startSession();
  await sandbox.json('edit', sandbox.id, 'Install with pnpm.');
  sandbox.runExport();
  expect((await sandbox.submitPrompt('Hello')).context).toContain('Install with pnpm.');
});

test('a veto withdraws the exported text', async () => {
  const sandbox = createExportSandbox('Install with yarn.');
  await sandbox.json('veto', sandbox.id);
  expect((await sandbox.startSession()).context).toMatch(/Disregard.*"Install with yarn\."\n<\/dreaming-notes>$/);
});

test('exported learnings are delivered only to the subagents that load no instruction file', async () => {
  const sandbox = createExportSandbox('Install with yarn.');
  const startSubagent = (type) => sandbox.sendEvent('SubagentStart', { agent_id: type, agent_type: type });
  expect((await startSubagent('Explore')).context).toContain('yarn');
  expect((await startSubagent('Plan')).context).toContain('yarn');
  expect((await startSubagent('general-purpose')).stdout).toBe('');
});

test('an entry that a size limit truncates is not exported', () => {
  const entries = [
    { id: 'a', content: 'One line.' },
    { id: 'b', content: 'First line.\n\nLast line.' },
  ];
  const text = [BLOCK_START, ...entries.map((entry) => formatEntry(entry, 'owner'))].join('\n');
  expect(parseExportedEntries(text)).toMatchObject(entries.map(({ id, content }) => ({ id, text: content })));
  expect(parseExportedEntries(text.slice(0, -10))).toMatchObject([{ id: 'a', text: 'One line.' }]);
});
