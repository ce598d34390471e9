import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DreamError } from '../../lib/base/errors.ts';
import { createHashId } from '../../lib/base/hash.ts';
import { addLearning, editLearning, recordVerdict } from '../../lib/operations/manual-edits.ts';
import { runDoctorChecks } from '../../lib/health/doctor.ts';
import { restoreLearning, vetoLearning } from '../../lib/operations/undo-commands.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { getTimeAfterDays, readDirectoryFiles } from '../support/sandbox.ts';
import { createMachines } from './machines.ts';

const KINDS =
  'sync sync sync sync add propose duplicate confirm supersede edit edit verify deprecate veto restore forget session';
const steps = fc.array(fc.record({ kind: fc.constantFrom(...KINDS.split(' ')), home: fc.nat(2), pick: fc.nat(5) }), {
  minLength: 30,
  maxLength: 40,
});

/** Performs one action on `machine`, and records in `expected` the invariants for the final state. */
async function performAction(machine, { kind, pick }, name, expected) {
  const context = machine.context();
  const known = machine.listAll();
  const { id, content } = known[pick % known.length];
  const evidence = [createQuote(`session-${name}`, { text: `<said ${name}>` })];
  const effectiveAt = pick % 2 ? getTimeAfterDays(1) : undefined;
  const actions = {
    sync: () => machine.sync(),
    add: () => expected.created.add(addLearning(context, { project: 'shop', content: `<rule ${name}>` }).id),
    propose: () =>
      expected.created.add(machine.applyDraft({ lesson: createContent(`<rule ${name}>`), evidence }, effectiveAt)),
    duplicate: () =>
      machine.applyDraft({
        lesson: createContent(`<duplicate ${pick % 2}>`),
        evidence: [createQuote(`duplicate-${pick % 2}`)],
      }),
    confirm: () =>
      machine.store().getHead(id) && machine.applyDraft({ kind: 'verify', on: [id], lesson: null, evidence }),
    supersede: () =>
      machine.store().getHead(id) &&
      machine.applyDraft(
        { kind: 'supersede', on: [id], lesson: createContent(`<rule ${name}>`), evidence },
        effectiveAt,
      ),
    edit: () => editLearning(context, id, { content: `<rule ${name}>` }),
    verify: () => recordVerdict(context, id, 'verify'),
    deprecate: () => recordVerdict(context, id, 'deprecate'),
    veto() {
      vetoLearning(context, id);
      if (!machine.store().getHead(id)) expected.vetoed.add(id);
    },
    restore() {
      restoreLearning(context, id);
      expected.vetoed.clear();
    },
    async forget() {
      if (known.length < 3) return;
      for (const forgottenId of (await machine.forget({ learning: id })).learnings) expected.forgotten.add(forgottenId);
      expected.erased.add(content);
    },
    async session() {
      const quote = machine
        .store()
        .getHead(id)
        ?.evidence.findLast(({ text }) => text.startsWith('<said'));
      if (!quote || known.length < 3) return;
      await machine.forget({ session: quote.session });
      expected.erased.add(quote.text);
    },
  };
  try {
    await actions[kind]();
  } catch (error) {
    if (!(error instanceof DreamError) || kind === 'sync') throw error;
  }
}

test('three homes that work and sync in any order end with one store', { timeout: 120_000 }, async () => {
  const coverage = { conflicts: 0, vetoed: 0, erased: 0 };
  await fc.assert(
    fc.property(steps, async (plan) => {
      const { machines, syncAll, readRemoteLog } = createMachines(3);
      const expected = { created: new Set(), vetoed: new Set(), forgotten: new Set(), erased: new Set() };
      for (const name of ['a', 'b', 'c']) seedAllMachines(machines, name);
      for (const [index, step] of plan.entries())
        if (machines[step.home].listAll().length > 0) await performAction(machines[step.home], step, index, expected);
      await syncAll();

      const [first] = machines;
      for (const machine of machines) {
        expect(createHashId(readDirectoryFiles(machine.home.store))).toBe(
          createHashId(readDirectoryFiles(first.home.store)),
        );
        expect(machine.listAll()).toEqual(first.listAll());
        expect(runDoctorChecks(machine.context()).flatMap(({ faults }) => faults)).toEqual([]);
      }
      const store = first.store();
      const allText = [readRemoteLog(), ...machines.map((machine) => machine.readAllFiles())].join('\n');
      const ids = new Set([
        ...first.listAll().map(({ id }) => id),
        ...store.transactions.flatMap(({ forgets }) => forgets ?? []),
      ]);
      const vetoedAndErased = store.transactions.flatMap(({ removes }) => removes ?? []);
      expect([...expected.erased].filter((text) => allText.includes(text))).toEqual([]);
      expect([...expected.vetoed, ...expected.forgotten].filter((id) => store.getHead(id))).toEqual([]);
      expect([...expected.created].filter((id) => !ids.has(id) && !vetoedAndErased.includes(id))).toEqual([]);
      coverage.conflicts += first.listAll().filter((learning) => learning.rival_wordings.length > 0).length;
      coverage.vetoed += expected.vetoed.size;
      coverage.erased += expected.erased.size;
    }),
    { seed: 8, numRuns: 8, endOnFailure: true },
  );
  expect(Math.min(...Object.values(coverage))).toBeGreaterThan(0);
});

/** Adds the same learning on each machine, so that conflicts are possible from the first step. */
function seedAllMachines(machines, name) {
  for (const machine of machines)
    machine.applyDraft({
      lesson: createContent(`<rule ${name}>`),
      evidence: [createQuote(`session-${name}`, { text: `<said ${name}>` })],
    });
}
