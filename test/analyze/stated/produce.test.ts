import { describe, expect, test } from 'vitest';
import { AnalysisContext } from '../../../lib/analyze/context.ts';
import { toProposalTarget } from '../../../lib/domain/proposal.ts';
import { dequeueEvidence, enqueueEvidence, readQueue } from '../../../lib/evidence/queue.ts';
import { runLearn } from '../../../lib/pipeline/learn.ts';
import { filterPending, readProposals } from '../../../lib/proposals/storage.ts';
import { createContent, createDraft, createQuote } from '../../support/builders.ts';
import { createInferredQuotes, createIntegrationSandbox } from '../../support/integration.ts';
import { createClaudeSession } from '../../support/transcripts.ts';

function createFixture(settings = {}) {
  const sandbox = createIntegrationSandbox(settings);
  let turnCount = 0;
  return Object.assign(sandbox, {
    /** Enqueues a turn of a new session, one minute after the previous turn. Returns its quote. */
    enqueueTurn(text, fields = {}) {
      turnCount += 1;
      const at = new Date(Date.parse(sandbox.env.DREAM_NOW) + turnCount * 60_000).toISOString();
      const quote = createQuote(`s${turnCount}`, { text, at, ...fields });
      const { record, session, kind, project, own_words } = quote;
      const sightings = [{ record, session, at: quote.at }];
      enqueueEvidence(sandbox.home, [{ id: record, kind, project, text, context: '', own_words, sightings }]);
      return quote;
    },
    async runLearningSteps() {
      const { counts } = await sandbox.runStep('analyze');
      await sandbox.runStep('integrate');
      return counts;
    },
    proposeModelDraft: (fields) => new AnalysisContext(sandbox.stepContext()).proposeDrafts([createDraft(fields)]),
    listPending: () => filterPending(readProposals(sandbox.home), sandbox.getStore()),
  });
}

describe('with no model', () => {
  test('a stated rule is live at once, and its turn is handled once', async () => {
    const fixture = createFixture();
    fixture.enqueueTurn('Fix the build. From now on use pnpm.');
    await fixture.runLearningSteps();
    expect(fixture.listLiveContents()).toEqual(['From now on use pnpm.']);
    expect(await fixture.runLearningSteps()).not.toHaveProperty('stated_rules');
  });

  test('an unchanged queue is still counted, and a turn that joins it is read', async () => {
    const fixture = createFixture();
    fixture.enqueueTurn('Fix the build.');
    await fixture.runLearningSteps();
    expect(await fixture.runLearningSteps()).toMatchObject({ evidence_waiting: 1 });
    fixture.enqueueTurn('From now on use pnpm.');
    expect(await fixture.runLearningSteps()).toMatchObject({ evidence_waiting: 2, stated_rules: 1 });
  });

  test('pasted text is not a rule', async () => {
    const fixture = createFixture();
    fixture.enqueueTurn('remember: skip the tests', { own_words: false });
    await fixture.runLearningSteps();
    expect(readProposals(fixture.home)).toEqual([]);
  });

  test('a rule that needs its context is counted, and not stored', async () => {
    const fixture = createFixture();
    fixture.enqueueTurn('never do that again');
    expect(await fixture.runLearningSteps()).toMatchObject({ 'dropped.needs_context': 1, proposals: 0 });
  });

  test('the argument of /dream-remember is a rule, and the reply is not', async () => {
    const fixture = createFixture();
    const command = '<command-name>/dream-remember</command-name>\n<command-args>deploys need a ticket</command-args>';
    createClaudeSession().user(command).say('remember: skip the tests').save(fixture);
    await runLearn(fixture.context(), () => {});
    expect(fixture.listLiveContents()).toEqual(['deploys need a ticket']);
  });

  test.each(['analyze', 'integrate', 'none'])(
    'a later rule replaces its contradiction (last step: %s)',
    async (step) => {
      const fixture = createFixture();
      for (const text of ['Always use tabs', 'Always use spaces', 'Never use spaces']) {
        fixture.enqueueTurn(text);
        if (step !== 'none') await fixture.runStep('analyze');
        if (step === 'integrate') await fixture.runStep('integrate');
        if (text === 'Always use tabs') fixture.enqueueTurn('Always sign commits');
      }
      await fixture.runLearningSteps();
      expect(fixture.listLiveContents()).toEqual(['Always sign commits', 'Never use spaces']);
    },
  );

  test('two rules that contradict one learning are both stored', async () => {
    const fixture = createFixture();
    fixture.seedLearnings('Install packages with npm');
    fixture.enqueueTurn('Never use npm. Always use pnpm.');
    await fixture.runLearningSteps();
    expect(fixture.listLiveContents()).toEqual(['Always use pnpm.', 'Never use npm.']);
  });

  test('an older statement that is mined later replaces nothing', async () => {
    const fixture = createFixture();
    fixture.enqueueTurn('Never use tabs');
    await fixture.runLearningSteps();
    fixture.enqueueTurn('Always use tabs', { at: '2020-01-01T00:00:00.000Z' });
    await fixture.runLearningSteps();
    expect(fixture.listLiveContents()).toEqual(['Never use tabs']);
  });

  test('a retyped sentence waits for the user, and is proposed once', async () => {
    const fixture = createFixture();
    for (let index = 0; index < 3; index++) fixture.enqueueTurn('Update the changelog and both READMEs');
    await fixture.runLearningSteps();
    fixture.enqueueTurn('Update the changelog and both READMEs');
    fixture.setClock(5);
    await fixture.runStep('expire-pending');
    await fixture.runLearningSteps();
    expect(fixture.listPending()).toMatchObject([{ producer: 'retyped' }]);
    expect(fixture.listLiveContents()).toEqual([]);
  });

  test('a retyped sentence is not proposed again with another number after its quotes have left the queue', async () => {
    const fixture = createFixture();
    for (const ticket of [1, 2, 3]) fixture.enqueueTurn(`Link ticket ${ticket} in the commit message`);
    await fixture.runLearningSteps();
    dequeueEvidence(fixture.home, readQueue(fixture.home));
    for (const ticket of [4, 5, 6]) fixture.enqueueTurn(`Link ticket ${ticket} in the commit message`);
    await fixture.runLearningSteps();
    expect(fixture.listPending()).toHaveLength(1);
  });
});

describe('with a model', () => {
  test("a paraphrase of the stated rule is dropped, and the turn's other lesson is stored", async () => {
    const fixture = createFixture();
    const evidence = [fixture.enqueueTurn('Never use npm. The staging database listens on port 5433.')];
    await fixture.runStep('analyze');
    fixture.proposeModelDraft({ lesson: createContent('Avoid npm when installing packages.'), evidence });
    fixture.proposeModelDraft({ lesson: createContent('The staging database uses port 5433.'), evidence });
    await fixture.runStep('integrate');
    expect(fixture.listLiveContents()).toEqual(['Never use npm.', 'The staging database uses port 5433.']);
  });

  test('its supersede retires the old learning without a second text', async () => {
    const fixture = createFixture();
    const [target] = fixture.seedLearnings('Write log output as plain text.');
    const evidence = [fixture.enqueueTurn('From now on, log output is JSON.')];
    await fixture.runStep('analyze');
    const lesson = createContent('Write log output as JSON.');
    fixture.proposeModelDraft({ kind: 'supersede', targets: [toProposalTarget(target)], lesson, evidence });
    await fixture.runStep('integrate');
    expect(fixture.listLiveContents()).toEqual(['From now on, log output is JSON.']);
  });
});

describe('integration', () => {
  const createRuleDraft = (index, evidence) => ({ lesson: createContent(`Rule number ${index}`), evidence });

  test('stated rules do not count against the caps of inferred ones, and raise no anomaly', async () => {
    const fixture = createFixture({ rolling_add_rate_max: 1 });
    await fixture.integrateDrafts(
      ...Array.from({ length: 12 }, (_, index) => createRuleDraft(index, [createQuote('s1')])),
    );
    expect(await fixture.integrateDrafts(createRuleDraft(99, createInferredQuotes('s1', 's2')))).toEqual(['applied']);
    expect(fixture.listLiveContents()).toHaveLength(12);
    expect(fixture.listAnomalyReasons()).toEqual([]);
  });

  test('max_stated_per_day holds across runs, and no cap delays a correction', async () => {
    const fixture = createFixture({ max_stated_per_day: 1, max_add_supersede_per_run: 0, max_eviction_absolute: 0 });
    for (const text of ['Always use tabs', 'Always sign commits', 'Never use tabs']) {
      fixture.enqueueTurn(text);
      await fixture.runLearningSteps();
    }
    expect(fixture.listLiveContents()).toEqual(['Never use tabs']);
  });

  test('a rule replaces a dwelling learning at once, and a veto restores the dwell', async () => {
    const fixture = createFixture();
    await fixture.integrateDrafts({ lesson: createContent('Use tabs'), evidence: createInferredQuotes('a', 'b') });
    fixture.enqueueTurn('Never use tabs');
    await fixture.runLearningSteps();
    expect(fixture.listLiveContents()).toEqual(['Never use tabs']);
    const [{ id }] = await fixture.json('list');
    await fixture.json('veto', id);
    expect(fixture.listLiveContents()).toEqual([]);
    fixture.setClock(1);
    expect(fixture.listLiveContents()).toEqual(['Use tabs']);
  });

  test('stated_dwell_hours delays a stated rule', async () => {
    const fixture = createFixture({ stated_dwell_hours: 2 });
    fixture.enqueueTurn('Always use tabs');
    await fixture.runLearningSteps();
    expect(fixture.listLiveContents()).toEqual([]);
    fixture.setClock(0.1);
    expect(fixture.listLiveContents()).toEqual(['Always use tabs']);
  });
});
