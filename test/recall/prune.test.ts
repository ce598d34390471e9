import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getSessionsDirectory } from '../../lib/recall/files.ts';
import { forgetDeliveries, pruneRecall } from '../../lib/recall/prune.ts';
import { readDeliveries } from '../../lib/evidence/deliveries.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { getTimeAfterDays, readDirectoryFiles } from '../support/sandbox.ts';

async function createSandboxWithSessions(days) {
  const sandbox = createHookSandbox([{ content: 'Use pnpm.', source: 'user-stated' }]);
  for (const day of days) {
    sandbox.setClock(day);
    await sandbox.startSession({ session_id: `day${day}` });
    const time = new Date(getTimeAfterDays(day));
    utimesSync(join(getSessionsDirectory(sandbox.home), `day${day}.txt`), time, time);
  }
  return sandbox;
}

test('deliveries are retained for 120 days and idle sessions for 30', async () => {
  const sandbox = await createSandboxWithSessions([0, 1, 121]);
  const before = readDirectoryFiles(sandbox.home.root);
  const dryRunPaths = pruneRecall(sandbox.context(), true);
  expect(readDirectoryFiles(sandbox.home.root)).toEqual(before);
  expect(pruneRecall(sandbox.context())).toEqual(dryRunPaths);
  expect(readDeliveries(sandbox.home).map(({ session }) => session)).toEqual(['day1', 'day121']);
  expect(readdirSync(getSessionsDirectory(sandbox.home))).toEqual(['day121.txt']);
});

test('a forgotten session is removed from the delivery log', async () => {
  const sandbox = await createSandboxWithSessions([0, 0.1]);
  const emptySet = new Set();
  forgetDeliveries(sandbox.home, {
    learnings: emptySet,
    projects: emptySet,
    records: emptySet,
    sessions: new Set(['day0']),
  });
  expect(readDeliveries(sandbox.home).map(({ session }) => session)).toEqual(['day0.1']);
});
