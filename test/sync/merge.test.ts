import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addLearning, editLearning, recordVerdict } from '../../lib/operations/manual-edits.ts';
import { runDoctorChecks } from '../../lib/health/doctor.ts';
import { restoreLearning, revertBatch, vetoLearning } from '../../lib/operations/undo-commands.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { getTimeAfterDays, writeFile } from '../support/sandbox.ts';
import { createMachines } from './machines.ts';

const verifyLearning = (machine, id, session) =>
  machine.applyDraft({
    kind: 'verify',
    on: [id],
    lesson: null,
    evidence: [createQuote(session, { text: `Said in ${session}.` })],
  });
const supersedeLearning = (machine, id, effectiveAt?) =>
  machine.applyDraft({ kind: 'supersede', on: [id], lesson: createContent('The successor.') }, effectiveAt);
const editContent = (machine, id, content) => editLearning(machine.context(), id, { content });

// The machine that has written more sorts later in the merged journal.
describe.each([0, 1])('with machine %i ahead', (ahead) => {
  async function createSyncedPair() {
    const machineSet = createMachines(2);
    const [a, b] = machineSet.machines;
    const id = a.applyDraft({});
    verifyLearning(a, id, 'private');
    await a.sync();
    await b.sync();
    for (const content of ['1.', '2.', '3.', '4.'])
      addLearning(machineSet.machines[ahead].context(), { project: 'other', content });
    const syncAndCompare = async () => {
      await machineSet.syncAll();
      expect(a.listAll()).toEqual(b.listAll());
      expect([a, b].flatMap((machine) => runDoctorChecks(machine.context()).flatMap(({ faults }) => faults))).toEqual(
        [],
      );
      return a.listAll().find((learning) => learning.id === id);
    };
    return {
      ...machineSet,
      a,
      b,
      id,
      syncAndCompare,
      readAllText: () => machineSet.readRemoteLog() + a.readAllFiles() + b.readAllFiles(),
    };
  }

  test('counters and quotes add up, an edit stays, and each change can be undone alone', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    verifyLearning(a, id, 's2');
    editContent(a, id, 'Reworded.');
    verifyLearning(b, id, 's3');
    recordVerdict(b.context(), id, 'contradict');
    const contradictId = b.store().transactions.at(-1).id;
    expect(await syncAndCompare()).toMatchObject({
      content: 'Reworded.',
      uses: 3,
      sessions: 4,
      contradictions: 1,
      rival_wordings: [],
    });
    revertBatch(a.context(), contradictId);
    expect(await syncAndCompare()).toMatchObject({ content: 'Reworded.', uses: 3, contradictions: 0 });
  });

  test('a verify does not undo a deprecate', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    recordVerdict(a.context(), id, 'deprecate');
    verifyLearning(b, id, 's2');
    expect(await syncAndCompare()).toMatchObject({ state: 'deprecated', uses: 2 });
    restoreLearning(b.context(), id);
    expect(await syncAndCompare()).toMatchObject({ state: 'live', uses: 2 });
  });

  test('a veto holds against a verify and an edit, and a restore brings both back', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    vetoLearning(a.context(), id);
    verifyLearning(b, id, 's2');
    editContent(b, id, 'Reworded.');
    await a.sync();
    expect((await b.sync()).overruled).toEqual([{ id, content: 'Reworded.' }]);
    expect((await syncAndCompare()).state).toBe('undone');
    restoreLearning(a.context(), id);
    expect(await syncAndCompare()).toMatchObject({ state: 'live', content: 'Reworded.', uses: 2 });
  });

  test('a veto covers a successor created concurrently', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    vetoLearning(a.context(), id);
    const successor = supersedeLearning(b, id);
    await syncAndCompare();
    expect(a.store().getHead(id)).toBeUndefined();
    expect(a.store().getHead(successor)).toBeUndefined();
  });

  test('one restore undoes the vetoes of both machines', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    for (const machine of [a, b]) vetoLearning(machine.context(), id);
    await syncAndCompare();
    restoreLearning(b.context(), id);
    expect(await syncAndCompare()).toMatchObject({ state: 'live', uses: 1 });
  });

  test('an automatic successor does not retire content that the user edited concurrently', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    supersedeLearning(a, id);
    editContent(b, id, 'Reworded.');
    expect(await syncAndCompare()).toMatchObject({ state: 'live', content: 'Reworded.', superseded_by: null });
  });

  test('a verify does not shorten an activation delay', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    supersedeLearning(a, id, getTimeAfterDays(1));
    recordVerdict(b.context(), id, 'verify');
    expect(await syncAndCompare()).toMatchObject({ state: 'live', uses: 2 });
    a.setClock(2);
    expect(a.store().getVisible(id)).toMatchObject({ status: 'superseded', uses: 2 });
  });

  test('conflicting edits are both retained, also after a forget, until one is chosen', async () => {
    const { a, b, id, syncAndCompare } = await createSyncedPair();
    editContent(a, id, 'From A.');
    editContent(b, id, 'From B.');
    const listContents = ({ content, rival_wordings }) => [content, ...rival_wordings].map(String).sort();
    expect(listContents(await syncAndCompare())).toEqual(['From A.', 'From B.']);
    editLearning(a.context(), id, { confidence: 5 });
    await a.forget({ session: 'private' });
    const learning = await syncAndCompare();
    expect(listContents(learning)).toEqual(['From A.', 'From B.']);
    editContent(b, id, learning.content);
    expect(listContents(await syncAndCompare())).toEqual([learning.content]);
  });

  test('a learning created on both machines is stored once, and one veto removes it', async () => {
    const { a, b, syncAndCompare } = await createSyncedPair();
    const [duplicate, vetoed] = ['Duplicate.', 'Vetoed early.'].map(
      (text) => [a, b].map((machine) => machine.applyDraft({ lesson: createContent(text) }))[0],
    );
    verifyLearning(a, duplicate, 's2');
    vetoLearning(a.context(), vetoed);
    await syncAndCompare();
    expect(b.store().getHead(duplicate).uses).toBe(1);
    expect(b.store().listConflictingContents(duplicate)).toEqual([]);
    expect(b.store().getHead(vetoed)).toBeUndefined();
    vetoLearning(b.context(), duplicate);
    expect(b.store().getHead(duplicate)).toBeUndefined();
    restoreLearning(b.context(), duplicate);
    expect(b.store().getHead(duplicate).uses).toBe(1);
  });

  test("forgetting a learning erases the other machine's edits and successors", async () => {
    const { a, b, id, syncAndCompare, readAllText } = await createSyncedPair();
    editContent(b, id, 'Reworded.');
    supersedeLearning(b, id);
    writeFile(join(b.home.digests, '2027-01-04.md'), '# Dreaming digest, 2027-01-04\nLearned: Use pnpm, not npm.');
    await b.sync();
    await a.forget({ learning: id });
    expect(await syncAndCompare()).toBeUndefined();
    expect(readAllText()).not.toMatch(/pnpm|Reworded|successor|Said in/);
    expect(a.listAll()).toHaveLength(4);
  });

  test("a forgotten session's quote is erased, and the other machine's changes are retained", async () => {
    const { a, b, id, syncAndCompare, readAllText } = await createSyncedPair();
    await a.forget({ session: 'private' });
    editContent(b, id, 'Reworded.');
    verifyLearning(b, id, 's2');
    expect(await syncAndCompare()).toMatchObject({ state: 'live', content: 'Reworded.', uses: 2, sessions: 2 });
    expect(readAllText()).not.toContain('Said in private');
  });

  test('a successor with support of its own outlives the session that the old content came from', async () => {
    const { a, b, syncAndCompare, readAllText } = await createSyncedPair();
    const old = a.applyDraft({ lesson: createContent('The old wording.'), evidence: [createQuote('only')] });
    await syncAndCompare();
    await a.forget({ session: 'only' });
    const successor = supersedeLearning(b, old);
    await syncAndCompare();
    expect(a.store().getHead(successor).evidence).toEqual([createQuote('s1')]);
    expect(readAllText()).not.toContain('The old wording.');
  });

  test('a forgotten project loses what was known by then, and keeps what is learned later', async () => {
    const { a, b, syncAndCompare, readAllText } = await createSyncedPair();
    addLearning(b.context(), { project: 'shop', content: 'Known before.' });
    await a.forget({ project: 'shop' });
    b.setClock(1);
    addLearning(b.context(), { project: 'shop', content: 'Learned later.' });
    await syncAndCompare();
    expect(readAllText()).not.toMatch(/pnpm|Known before/);
    expect(a.listAll().filter(({ project }) => project === 'shop')).toMatchObject([{ content: 'Learned later.' }]);
  });
});
