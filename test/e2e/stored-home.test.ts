import { cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { getPackagePath } from '../../lib/base/package-root.ts';
import { readActivity } from '../../lib/evidence/activity.ts';
import { countCandidates } from '../../lib/evidence/candidates.ts';
import { readCursors } from '../../lib/evidence/cursors.ts';
import { readDeliveries } from '../../lib/evidence/deliveries.ts';
import { readConsolidationRecords } from '../../lib/consolidate/storage.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { readMeasurements } from '../../lib/recurrence/measurements.ts';
import { readRuns } from '../../lib/runs/storage.ts';
import { createSandbox } from '../support/sandbox.ts';

// Never modify the fixture: it represents users' existing home directories.
test('a home in format 1 loads completely and accepts writes', async () => {
  const sandbox = createSandbox();
  const { home } = sandbox;
  cpSync(getPackagePath('fixtures/home-v1'), home.root, { recursive: true });
  sandbox.setClock(2);

  const expectedLearnings = JSON.parse(readFileSync(getPackagePath('fixtures/home-v1.learnings.json'), 'utf8'));
  expect(await sandbox.json('list', '--all')).toMatchObject(expectedLearnings);
  expect((await sandbox.json('doctor')).ok).toBe(true);
  expect(await sandbox.json('history')).toHaveLength(13);
  expect(await sandbox.json('proposals', '--all')).toHaveLength(6);
  expect(readQueue(home)).toHaveLength(1);
  expect([...readActivity(home)]).toHaveLength(34);
  expect(countCandidates(home)).toBe(1);
  expect(readCursors(home).cursors.size).toBe(6);
  expect(readDeliveries(home)).toHaveLength(1);
  expect(readConsolidationRecords(home)).toHaveLength(2);
  expect(readMeasurements(home)).toHaveLength(2);
  expect(readRuns(home).runs).toHaveLength(3);

  await sandbox.json('restore', expectedLearnings.find(({ state }) => state === 'undone').id);
  await sandbox.json('apply', (await sandbox.json('proposals'))[0].id);
  expect((await sandbox.night()).exitCode).toBe(0);
  expect((await sandbox.json('list')).length).toEqual(expectedLearnings.length + 1);
});
