import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import glob from 'fast-glob';
import { expect, test } from 'vitest';
import { readJournals } from '../../lib/journal/read.ts';
import { verifyJournals } from '../../lib/journal/verify.ts';
import { addLearning } from '../../lib/operations/manual-edits.ts';
import { vetoLearning } from '../../lib/operations/undo-commands.ts';
import { createQuote, seedLearnings } from '../support/builders.ts';
import { writeFile } from '../support/sandbox.ts';
import { createMachines } from './machines.ts';

const addRule = (machine, project, content) => addLearning(machine.context(), { project, content }).id;
const listLiveContents = (machine) =>
  machine.listAll().flatMap(({ state, content }) => (state === 'live' ? content : []));

function createLimitedPair(projects = ['shop']) {
  const { machines, ...remote } = createMachines(2);
  const [limited, other] = machines;
  limited.configure({ sync_projects: projects });
  return { limited, other, ...remote };
}

test('nothing of another project is sent: no text, name, id, time or erasure', async () => {
  const { limited, other, syncAll, readRemoteLog } = createLimitedPair();
  limited.setClock(1);
  const privateIds = [
    addRule(limited, 'payroll', 'PRIVATE rule.'),
    addRule(limited, '_global', 'PRIVATE habit.'),
    addRule(limited, 'payroll', 'PRIVATE mistake.'),
  ];
  vetoLearning(limited.context(), privateIds[0]);
  await limited.forget({ learning: privateIds[2] });
  const privateValues = [...privateIds, ...limited.store().transactions.map(({ id }) => id), limited.env.DREAM_NOW];
  limited.setClock(2);
  seedLearnings(limited.context(), ['Use pnpm.', { project: 'payroll', content: 'PRIVATE, in the same write.' }]);
  await syncAll();
  for (const value of ['PRIVATE', 'payroll', '_global', ...privateValues]) expect(readRemoteLog()).not.toContain(value);
  expect(listLiveContents(other)).toEqual(['Use pnpm.']);
  expect(other.store().transactions).toHaveLength(1);
  expect(verifyJournals(readJournals(other.home))).toEqual([]);
});

test("a learning that quotes another project's session is withheld and reported", async () => {
  const { limited, readRemoteLog } = createLimitedPair(['shop', '_global']);
  const evidence = [createQuote('s1'), createQuote('s2', { project: 'payroll', text: 'PRIVATE' })];
  const [{ id }] = seedLearnings(limited.context(), [
    { project: '_global', content: 'Be brief.', evidence },
    'Use pnpm.',
  ]);
  expect(await limited.sync()).toMatchObject({ sent: 1, incomplete: [id] });
  expect(readRemoteLog()).not.toContain('PRIVATE');
});

test('a longer copy from the remote does not replace local lines with placeholders, and a wider limit sends them', async () => {
  const { limited, other, syncAll } = createLimitedPair();
  addRule(limited, 'blog', 'Write in the present tense.');
  const id = addRule(limited, 'shop', 'Use pnpm.');
  await syncAll();
  vetoLearning(other.context(), id);
  await other.sync();
  expect(await limited.sync()).toMatchObject({ received: 1, sent: 0 });
  expect(listLiveContents(limited)).toEqual(['Write in the present tense.']);
  limited.configure({});
  expect(await limited.sync()).toMatchObject({ sent: 1 });
  expect(await other.sync()).toMatchObject({ received: 1, sent: 0 });
  expect(listLiveContents(other)).toEqual(['Write in the present tense.']);
});

test('forgetting reaches what was sent before the limit', async () => {
  const { limited, other, syncAll, readRemoteLog } = createLimitedPair(null);
  addRule(limited, 'blog', 'PRIVATE rule.');
  await syncAll();
  limited.configure({ sync_projects: ['shop'] });
  await limited.forget({ project: 'blog' });
  await syncAll();
  expect(readRemoteLog()).not.toContain('PRIVATE');
  expect(other.readAllFiles()).not.toContain('PRIVATE');
});

test('a placeholder that carries a change is refused', async () => {
  const { limited, other, editRemote } = createLimitedPair();
  addRule(limited, 'blog', 'Write in the present tense.');
  addRule(limited, 'shop', 'Use pnpm.');
  await limited.sync();
  editRemote((clone) => {
    const path = join(clone, glob.sync('store/*', { cwd: clone })[0]);
    writeFile(path, readFileSync(path, 'utf8').replace('"withheld":true', '$&,"erases":["a1"]'));
  });
  await expect(other.sync()).rejects.toThrow('the line was edited');
});

test('--project is stored even if the sync fails, and --all-projects lifts it', async () => {
  const { limited, remote } = createLimitedPair(null);
  for (const project of ['shop', 'blog', 'payroll']) addRule(limited, project, `Rule of ${project}.`);
  await limited.dream('sync', '--remote', join(limited.root, 'missing'), '--project', 'Shop', '--project', 'blog');
  expect(await limited.json('sync', '--remote', remote)).toMatchObject({ sent: 2, projects: ['shop', 'blog'] });
  expect(await limited.json('sync', '--all-projects')).toMatchObject({ sent: 1, projects: null });
});
