import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { finalizeDrafts } from '../../../lib/proposals/finalize.ts';
import { CallHistory } from '../../../lib/analyze/local/call-history.ts';
import { createLocalDrafts } from '../../../lib/analyze/local/drafts.ts';
import { runLocalProducer } from '../../../lib/analyze/local/produce.ts';
import { createBatchId } from '../../../lib/domain/batch.ts';
import { integrateBatch } from '../../../lib/integrate/batch.ts';
import { addActivity } from '../../../lib/evidence/activity.ts';
import { runTransaction } from '../../../lib/learnings/transact.ts';
import { saveProposals } from '../../../lib/proposals/storage.ts';
import { openStore } from '../../../lib/learnings/store.ts';
import { revertBatch } from '../../../lib/operations/undo-commands.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { createSession } from './calls.ts';

const createMissingProgramStep = (program) => [`${program} src`, `zsh: command not found: ${program}`];

function createFixture(settings = {}) {
  const sandbox = createSandbox({ optimistic_integration: settings });
  const loadStore = () => openStore(sandbox.context());
  return {
    sandbox,
    loadStore,
    addSession: (day, steps, project?) =>
      addActivity(sandbox.home, createSession(day, steps, project), sandbox.context().now()),
    listDrafts: (overrides) => runLocalProducer(sandbox.stepContext(overrides), loadStore()).drafts,
    runPipeline(day, { integrate = true } = {}) {
      sandbox.setClock(day);
      const context = sandbox.stepContext();
      const runMetadata = { ...context, now: context.now() };
      const { proposals } = finalizeDrafts(this.listDrafts(), { store: loadStore(), pending: [], runMetadata });
      saveProposals(sandbox.home, proposals);
      const options = { config: context.config, batch: createBatchId(context.day, []), replay: () => null };
      if (integrate) runTransaction(context, (writer) => integrateBatch(writer, proposals, options));
      return proposals.map(({ kind }) => kind);
    },
  };
}

function createFixtureWithTwoFailures(settings) {
  const fixture = createFixture(settings);
  for (const day of [0, 1]) fixture.addSession(day, [createMissingProgramStep('tree')]);
  return fixture;
}

it('proposes a mistake once, and not again when it recurs', () => {
  const fixture = createFixtureWithTwoFailures();
  expect(fixture.runPipeline(2)).toEqual(['add']);
  fixture.addSession(2, [createMissingProgramStep('tree')]);
  expect(fixture.runPipeline(3)).toEqual([]);
  expect(fixture.runPipeline(5)).toEqual([]);
});

it('does not repeat a proposal that is pending', () => {
  const fixture = createFixtureWithTwoFailures();
  fixture.runPipeline(2, { integrate: false });
  expect(fixture.listDrafts()).toEqual([]);
});

it('repeats a proposal that the cap deferred', () => {
  const fixture = createFixture({ max_add_supersede_per_run: 1 });
  for (const day of [0, 1]) fixture.addSession(day, [createMissingProgramStep('tree'), createMissingProgramStep('fd')]);
  expect(fixture.runPipeline(2)).toEqual(['add', 'add']);
  expect(fixture.runPipeline(3)).toEqual(['add']);
  expect(fixture.runPipeline(4)).toEqual([]);
  expect(fixture.loadStore().listHeads()).toHaveLength(2);
});

it('removes a trigger that matches successful calls, and retains the learning', () => {
  const fixture = createFixtureWithTwoFailures();
  fixture.runPipeline(2);
  fixture.addSession(3, ['tree src', 'tree lib']);
  expect(fixture.runPipeline(4)).toEqual(['supersede']);
  const [active] = fixture
    .loadStore()
    .listHeads()
    .filter(({ status }) => status === 'active');
  expect(active).toMatchObject({ trigger: null, content: expect.stringContaining('`tree`') });
  expect(fixture.runPipeline(6)).toEqual([]);
});

it('adds the fix when a later session contains one', () => {
  const fixture = createFixtureWithTwoFailures();
  fixture.runPipeline(2);
  fixture.addSession(3, [createMissingProgramStep('tree'), 'find src']);
  fixture.runPipeline(4);
  expect(fixture.loadStore().listHeads().at(-1).content).toContain('What worked: `find src`');
});

it('verifies a faded learning whose mistake recurs', () => {
  const fixture = createFixtureWithTwoFailures();
  fixture.runPipeline(2);
  fixture.addSession(300, [createMissingProgramStep('tree')]);
  expect(fixture.runPipeline(301)).toEqual(['verify']);
  expect(fixture.loadStore().listLive(fixture.sandbox.context().config)).toHaveLength(1);
});

it('does not read the history when the activity is unchanged', () => {
  const fixture = createFixtureWithTwoFailures();
  expect(fixture.listDrafts()).toHaveLength(1);
  const cachePath = join(fixture.sandbox.home.cache, 'local-drafts.json');
  writeFileSync(cachePath, readFileSync(cachePath, 'utf8').replace('It failed 2 times', 'From the cache'));
  expect(fixture.listDrafts()).toMatchObject([{ justification: 'From the cache, in 2 sessions.' }]);
});

it('reads only the projects in slugs, and writes nothing on a dry run', () => {
  const fixture = createFixtureWithTwoFailures();
  expect(fixture.listDrafts({ dryRun: true, slugs: ['blog'] })).toEqual([]);
  expect(fixture.listDrafts({ dryRun: true })).toHaveLength(1);
  expect(existsSync(fixture.sandbox.home.cache)).toBe(false);
});

function listLiveProjects({ sandbox, loadStore }) {
  return loadStore()
    .listLive(sandbox.context().config)
    .map(({ project }) => project);
}

function createFixtureWithRetiredPitfall() {
  const fixture = createFixtureWithTwoFailures();
  fixture.runPipeline(2);
  for (const day of [3, 4]) fixture.addSession(day, ['tree lib']);
  fixture.runPipeline(5);
  fixture.sandbox.setClock(9);
  return fixture;
}

it('retires a pitfall whose command works, and learns it again when the failure returns', () => {
  const fixture = createFixtureWithRetiredPitfall();
  expect(listLiveProjects(fixture)).toEqual([]);
  expect(fixture.runPipeline(9)).toEqual([]);
  fixture.addSession(10, [createMissingProgramStep('tree'), 'find src']);
  expect(fixture.runPipeline(11)).toEqual(['add']);
});

it('does not repeat a retirement that the user reverted', () => {
  const fixture = createFixtureWithRetiredPitfall();
  revertBatch(fixture.sandbox.context(), fixture.loadStore().transactions.at(-1).batch);
  expect(fixture.runPipeline(10)).not.toContain('deprecate');
  fixture.sandbox.setClock(14);
  expect(listLiveProjects(fixture)).toEqual(['shop']);
});

it("replaces a project's pitfall with the global one for the same cause", () => {
  const fixture = createFixtureWithTwoFailures();
  fixture.runPipeline(2);
  fixture.addSession(3, [['tree src', 'sh: 1: tree: not found']], 'blog');
  expect(fixture.runPipeline(4)).toEqual(['add']);
  expect(fixture.runPipeline(6)).toEqual(['deprecate']);
  expect(fixture.runPipeline(10)).toEqual([]);
  expect(listLiveProjects(fixture)).toEqual(['_global']);
});

it('retires a stored pitfall whose evidence is refusals by the guard', () => {
  const fixture = createFixture();
  const createRefusal = (day, reason) =>
    createSession(day, [['npm run build', `PreToolUse:Bash hook error: ${reason}`]]);
  const createDrafts = (reason) => {
    const history = new CallHistory().add([0, 1].flatMap((day) => createRefusal(day, reason)));
    return createLocalDrafts(history, fixture.loadStore(), fixture.sandbox.context().config);
  };
  fixture.listDrafts = () => createDrafts('no');
  expect(fixture.runPipeline(2)).toEqual(['add']);
  fixture.sandbox.setClock(4);
  expect(createDrafts('<dreaming-notes>')).toMatchObject([{ kind: 'deprecate' }]);
});
