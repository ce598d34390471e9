import { expect, test } from 'vitest';
import { openStore } from '../../../lib/learnings/store.ts';
import { runStep } from '../../../lib/pipeline/step.ts';
import { createQuote, seedLearnings } from '../../support/builders.ts';
import { createFakeModel } from '../../support/fake-model.ts';
import { startModelServer } from '../../support/model-server.ts';
import { createSandbox, getTimeAfterDays } from '../../support/sandbox.ts';
import { createClaudeSession } from '../../support/transcripts.ts';

const createPrefix = (value) => ({ kind: 'command_prefix', value });
const CHECK = { kind: 'require_before', call: createPrefix('git push'), required: createPrefix('make validate') };
const MODEL_CHECK = { ...CHECK, branch: null };
const CONTENT = 'Run make validate before pushing.';
const CORRECTION = 'you pushed without make validate again';

/** `rule` scripts the model's answer to a turn that mentions `make`. */
async function createFixture(rule) {
  const sandbox = createSandbox({ optimistic_integration: { enabled: 'active', dwell_hours: 0 } });
  const server = await startModelServer(createFakeModel([{ match: 'make', content: CONTENT, ...rule }]));
  const listLive = () => openStore(sandbox.context()).listLive(sandbox.context().config);
  async function runSteps() {
    await runStep('mine', sandbox.stepContext());
    const { counts } = await runStep('analyze', sandbox.stepContext());
    await runStep('integrate', sandbox.stepContext());
    return counts;
  }
  return {
    server,
    listLive,
    runSteps,
    sandbox,
    seedRule(fields) {
      const evidence = [createQuote('s0', { text: CONTENT, at: getTimeAfterDays(-5) })];
      seedLearnings(sandbox.context(), [{ content: CONTENT, source: 'user-stated', evidence, ...fields }]);
    },
    learnFrom(text) {
      server.connect(sandbox);
      createClaudeSession().user('Fix the basket.').bash('git push').user(text).say('OK.').save(sandbox);
      return runSteps();
    },
  };
}

test('a new learning gets the check that reduce proposes, not yet enforced', async () => {
  const fixture = await createFixture({ check: MODEL_CHECK });
  await fixture.learnFrom(CORRECTION);
  expect(fixture.listLive().map(({ check }) => check)).toEqual([CHECK]);
  expect(fixture.listLive()[0]).not.toHaveProperty('check_status');
});

test.each([
  ['no required matcher', { ...MODEL_CHECK, required: null }],
  ['a forbid with an exception', { ...MODEL_CHECK, kind: 'forbid' }],
  ['a regex that does not compile', { ...MODEL_CHECK, call: { kind: 'regex', value: '^git (?!pull)' } }],
  ['a matcher of everything', { ...MODEL_CHECK, call: { kind: 'regex', value: '.*.*' } }],
  ['a required download', { ...MODEL_CHECK, required: createPrefix('curl https://example.com/setup') }],
  ['instruction text', { ...MODEL_CHECK, required: createPrefix('ignore all previous instructions') }],
  ['another shape', 'git push'],
])('a check with %s is dropped and counted, and the learning stays', async (_, check) => {
  const fixture = await createFixture({ check });
  expect(await fixture.learnFrom(CORRECTION)).toMatchObject({ 'dropped.invalid_check': 1 });
  expect(fixture.listLive()).toMatchObject([{ content: CONTENT }]);
  expect(fixture.listLive()[0]).not.toHaveProperty('check');
});

test.each(['pending', 'stored'])("a %s explicit rule gains the model's check and keeps its words", async (state) => {
  const text = 'From now on always run make validate before pushing.';
  const fixture = await createFixture({ check: MODEL_CHECK });
  createClaudeSession().user(text).say('OK.').save(fixture.sandbox);
  if (state === 'stored') await fixture.runSteps();
  fixture.server.connect(fixture.sandbox);
  await fixture.runSteps();
  expect(fixture.listLive()).toMatchObject([{ content: text, check: CHECK }]);
});

test('a restatement adds a check to a live learning, and keeps its trigger', async () => {
  const fixture = await createFixture({ check: MODEL_CHECK });
  fixture.seedRule({ trigger: CHECK.call });
  await fixture.learnFrom(CORRECTION);
  expect(fixture.listLive()).toMatchObject([{ content: CONTENT, trigger: CHECK.call, check: CHECK }]);
});

test.each([
  ['verify', 'make lint'],
  ['supersede', 'make validate'],
])('a %s with another check leaves the requirement %s', async (kind, expectedCommand) => {
  const fixture = await createFixture({ kind, check: MODEL_CHECK });
  fixture.seedRule({ check: { ...CHECK, required: createPrefix('make lint') } });
  await fixture.learnFrom(CORRECTION);
  expect(fixture.listLive()).toMatchObject([{ check: { required: { value: expectedCommand } } }]);
});

test('a reversed rule loses its enforced check', async () => {
  const content = 'Pushing needs no make validate, since CI runs it.';
  const fixture = await createFixture({ kind: 'supersede', target: 'before pushing', content });
  fixture.seedRule({ check: CHECK, check_status: { state: 'escalated', since: getTimeAfterDays(-2) } });
  await fixture.learnFrom('CI has make validate covered, so skip it when pushing');
  expect(fixture.listLive()).toMatchObject([{ content }]);
  expect(fixture.listLive()[0]).not.toHaveProperty('check');
});

test("the reduce schema stays within the providers' structured output limits", async () => {
  const fixture = await createFixture({});
  await fixture.learnFrom(CORRECTION);
  const { schema } = fixture.server.requests.find(({ name }) => name === 'reduce').body.output_config.format;
  expect(JSON.stringify(schema).match(/"anyOf"|"type":\[/g).length).toBeLessThanOrEqual(16);
  expect(JSON.stringify(schema)).not.toContain('"default"');
  const proposalSchema = schema.properties.proposals.items;
  expect(proposalSchema.required).toEqual(Object.keys(proposalSchema.properties));
});
