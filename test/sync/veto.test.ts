import { expect, test } from 'vitest';
import { addLearning } from '../../lib/operations/manual-edits.ts';
import { restoreLearning, vetoLearning } from '../../lib/operations/undo-commands.ts';
import { findRejection, listRejections } from '../../lib/proposals/rejections.ts';
import { createDraft, createContent, createQuote } from '../support/builders.ts';
import { createMachines, createMachine } from './machines.ts';

const RULE = 'Run the database migrations before the integration tests.';
const applyAddDraft = (machine, content, session, project = 'shop') =>
  machine.applyDraft({ project, lesson: createContent(content), evidence: [createQuote(session)] });
const listLiveIds = (machine) => machine.listAll().flatMap(({ id, state }) => (state === 'live' ? [id] : []));

test('a veto deprecates the global duplicate, and a restore brings both back', () => {
  const machine = createMachine();
  const id = applyAddDraft(machine, RULE, 's1');
  const globalId = applyAddDraft(machine, RULE, 's2', '_global');
  const unrelatedIds = [applyAddDraft(machine, RULE, 's3', 'blog'), applyAddDraft(machine, `Never ${RULE}`, 's4')];
  vetoLearning(machine.context(), id);
  expect(listLiveIds(machine)).toEqual(unrelatedIds);
  restoreLearning(machine.context(), id);
  expect(listLiveIds(machine)).toEqual([id, globalId, ...unrelatedIds]);
});

test('a veto keeps a duplicate that the user wrote', () => {
  const machine = createMachine();
  const manualId = addLearning(machine.context(), { project: '_global', content: RULE }).id;
  vetoLearning(machine.context(), applyAddDraft(machine, RULE, 's1'));
  expect(listLiveIds(machine)).toEqual([manualId]);
});

test('the veto of a learning that no proposal created refuses later drafts', () => {
  const machine = createMachine();
  vetoLearning(machine.context(), addLearning(machine.context(), { project: 'shop', content: RULE }).id);
  expect(
    findRejection(listRejections(machine.store()), createDraft({ lesson: createContent(RULE), evidence: [] })),
  ).toBeDefined();
});

test('a veto covers what another machine learned under another id, until the user restores that', async () => {
  const { machines, syncAll } = createMachines(2);
  const [first, second] = machines;
  vetoLearning(first.context(), applyAddDraft(first, RULE, 's1'));
  const duplicateId = applyAddDraft(second, RULE.replace('Run', 'Always run'), 's2');
  await syncAll();
  expect(machines.flatMap(listLiveIds)).toEqual([]);
  restoreLearning(second.context(), duplicateId);
  await syncAll();
  expect(listLiveIds(first)).toEqual([duplicateId]);
});

test("a veto undoes another machine's concurrent merge, and the other merged learning stays", async () => {
  const { machines, syncAll } = createMachines(2);
  const [first, second] = machines;
  const ids = [applyAddDraft(first, RULE, 's1'), applyAddDraft(first, 'Use pnpm.', 's2')];
  await syncAll();
  vetoLearning(first.context(), ids[0]);
  second.applyDraft({ kind: 'merge', producer: 'consolidate', on: ids, lesson: createContent(`${RULE} Use pnpm.`) });
  await syncAll();
  expect(listLiveIds(second)).toEqual([ids[1]]);
});

test('a vetoed learning that is then forgotten is still refused', async () => {
  const machine = createMachine();
  const id = applyAddDraft(machine, RULE, 's1');
  vetoLearning(machine.context(), id);
  await machine.forget({ learning: id });
  expect(
    findRejection(listRejections(machine.store()), createDraft({ lesson: createContent(RULE), evidence: [] })),
  ).toBeDefined();
});
