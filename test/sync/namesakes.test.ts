import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSessions, addSessions } from '../../lib/evidence/activity.ts';
import { editLearning } from '../../lib/operations/manual-edits.ts';
import { listLearnings } from '../../lib/operations/search.ts';
import { registerProject } from '../../lib/projects/registry.ts';
import { recordRootCommits } from '../../lib/projects/root-commits.ts';
import { loadIndex } from '../../lib/recall/load-index.ts';
import { renewIndexes } from '../../lib/recall/renew.ts';
import { seedLearnings } from '../support/builders.ts';
import { createRepository } from '../support/git.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';
import { createMachines } from './machines.ts';

const listContents = (machine, project) => listLearnings(machine.context(), { project }).map(({ content }) => content);

function createBackend(machine, content) {
  const { path } = createRepository(join(machine.root, 'backend'));
  const [{ id }] = seedLearnings(machine.context(), [{ project: registerProject(machine.home, path), content }]);
  return { path, id };
}

async function createNamesakes() {
  const { machines, syncAll } = createMachines(2);
  const [work, personal] = machines;
  const workBackend = createBackend(work, 'Deploy through the bastion.');
  createBackend(personal, 'Use tabs.');
  return { work, personal, workBackend, syncAll };
}

test('unrelated repositories of one name keep their own learnings, also after an edit on the other machine', async () => {
  const { work, personal, workBackend, syncAll } = await createNamesakes();
  await syncAll();
  expect(personal.store().getHead(workBackend.id).project).toMatch(/^backend-[\da-f]{6}$/);
  editLearning(personal.context(), workBackend.id, { content: 'Deploy through the VPN.' });
  await syncAll();
  expect(listContents(work, 'backend')).toEqual(['Deploy through the VPN.']);
  expect(listContents(personal, 'backend')).toEqual(['Use tabs.']);
});

test('a namesake that is first seen by a hook gets nothing from the index that the sync renewed', async () => {
  const { machines, syncAll } = createMachines(2);
  const [work, personal] = machines;
  createBackend(work, 'Deploy through the bastion.');
  await syncAll();
  await renewIndexes(personal.context());
  const countIndexedLearnings = async () => (await loadIndex(personal.context(), 'backend', () => [])).learningCount;
  expect(await countIndexedLearnings()).toBe(1);
  registerProject(personal.home, createRepository(join(personal.root, 'backend')).path);
  expect(await countIndexedLearnings()).toBe(0);
});

test('a copy of the repository gets its learnings, even without a reflog and beside a namesake', async () => {
  const { personal, workBackend, syncAll } = await createNamesakes();
  await syncAll();
  const copy = join(personal.root, 'work', 'backend');
  cpSync(workBackend.path, copy, { recursive: true });
  rmSync(join(copy, '.git', 'logs'), { recursive: true });
  const project = registerProject(personal.home, copy);
  await recordRootCommits(personal.context());
  expect(listContents(personal, project)).toEqual(['Deploy through the bastion.']);
});

test('forgetting a project leaves its namesake on the other machine', async () => {
  const { work, personal, syncAll } = await createNamesakes();
  const at = getTimeAfterDays(-1);
  const session = { id: 's1', agent: 'claude-code', project: 'backend', started_at: at, last_at: at };
  addSessions(work.home, [session], new Date(at));
  await personal.forget({ project: 'backend' });
  await syncAll();
  expect(listContents(work, 'backend')).toEqual(['Deploy through the bastion.']);
  expect(readSessions(work.home)).toEqual([session]);
});

test('a learning without a root commit stays in the project that it names', async () => {
  const { machines, syncAll } = createMachines(2);
  seedLearnings(machines[0].context(), [{ project: 'backend', content: 'Run the linter.' }]);
  createBackend(machines[1], 'Use tabs.');
  await syncAll();
  expect(listContents(machines[1], 'backend')).toContain('Run the linter.');
});
