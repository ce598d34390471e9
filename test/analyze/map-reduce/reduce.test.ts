import { expect, test } from 'vitest';
import { openStore } from '../../../lib/learnings/store.ts';
import { runStep } from '../../../lib/pipeline/step.ts';
import { filterPending, readProposals } from '../../../lib/proposals/storage.ts';
import { seedLearnings } from '../../support/builders.ts';
import { createFakeModel } from '../../support/fake-model.ts';
import { startModelServer } from '../../support/model-server.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { createClaudeSession } from '../../support/transcripts.ts';

const MIGRATION_GLOB = { kind: 'path_glob', value: 'migrations/*.sql' };

/** `editResponse` changes the scripted reduce response, given its input. */
async function createFixture(rules, config = {}) {
  const sandbox = createSandbox({ optimistic_integration: { enabled: 'active', dwell_hours: 0 }, ...config });
  const fixture = {
    sandbox,
    editResponse: (response) => response,
    getLastReduceInput: () => server.requests.findLast(({ name }) => name === 'reduce').input,
    listLive: () => openStore(sandbox.context()).listLive(sandbox.context().config),
    async learnFrom(...sessions) {
      for (const session of sessions) session.save(sandbox);
      for (const name of ['mine', 'analyze', 'integrate']) await runStep(name, sandbox.stepContext());
    },
  };
  const server = await startModelServer((request) => {
    const { answer } = createFakeModel(rules)(request);
    return { answer: request.name === 'reduce' ? fixture.editResponse(answer, request.input) : answer };
  });
  server.connect(sandbox);
  return fixture;
}

test.each([
  ['yes, apply', []],
  ['yes, apply them, but in a transaction', ['user-stated']],
])("reduce sees what %j answers, and only the user's own terms count as stated", async (text, expectedSources) => {
  const question = 'Shall I apply the migrations on staging?';
  const fixture = await createFixture([{ match: 'apply', content: 'Apply migrations on staging in a transaction.' }]);
  await fixture.learnFrom(createClaudeSession().user('Fix the basket.').say(question).user(text).say('Done.'));
  expect(fixture.getLastReduceInput().new_candidates[0].quotes).toMatchObject([{ before: question, text }]);
  expect(fixture.listLive().map(({ source }) => source)).toEqual(expectedSources);
  expect(JSON.stringify(fixture.listLive())).not.toContain(question);
});

test('reduce gets the best quotes, not the newest', async () => {
  const fixture = await createFixture([{ match: 'changelog', content: 'Keep the changelog sorted by release date.' }]);
  const texts = ['the changelog goes sorted by release date', ...[1, 2, 3, 4].map((count) => `changelog ${count}`)];
  await fixture.learnFrom(texts.reduce((session, text) => session.user(text).say('OK.'), createClaudeSession()));
  expect(fixture.getLastReduceInput().new_candidates[0].quotes[0].text).toBe(texts[0]);
});

test('one candidate comes with its related learning and little else', async () => {
  const fixture = await createFixture([{ match: 'pnpm', content: 'Install with pnpm.' }]);
  const unrelated = Array.from({ length: 80 }, (_, index) => `Topic${index} ${'filler '.repeat(40)}`);
  seedLearnings(fixture.sandbox.context(), ['Commit the pnpm lockfile.', ...unrelated]);
  await fixture.learnFrom(createClaudeSession().user('pnpm here please').say('OK.'));
  const { learnings } = fixture.getLastReduceInput();
  expect(learnings[0].content).toBe('Commit the pnpm lockfile.');
  expect(JSON.stringify(learnings).length).toBeLessThan(2500);
});

test("a trigger may match the session's paths, and a later proposal may change only the trigger", async () => {
  const rule = { match: 'rollback', content: 'Give each migration a rollback.', trigger: MIGRATION_GLOB };
  const fixture = await createFixture([rule]);
  const createSession = (path, text) => createClaudeSession().user('Add a column.').edit(path).user(text).say('OK.');
  await fixture.learnFrom(createSession('/home/dev/shop/migrations/12.sql', 'it needs a rollback'));
  expect(fixture.getLastReduceInput().new_candidates[0].calls).toEqual(['Edit: /home/dev/shop/migrations/12.sql']);
  expect(fixture.listLive()).toMatchObject([{ trigger: MIGRATION_GLOB }]);

  const trigger = { kind: 'path_glob', value: 'migrations/*' };
  fixture.editResponse = ({ proposals: [proposal] }) => ({
    proposals: [{ ...proposal, kind: 'supersede', content: null, trigger }],
    dismissed: [],
  });
  await fixture.learnFrom(createSession('/home/dev/shop/migrations/13.ts', 'the rollback is missing again'));
  expect(fixture.listLive()).toMatchObject([{ content: rule.content, trigger }]);
});

test('a follow-up that was dismissed as a one-off counts when the user asks again', async () => {
  const fixture = await createFixture([{ match: 'READMEs', content: 'After a release, update both READMEs.' }]);
  fixture.editResponse = (_, input) => ({
    proposals: [],
    dismissed: [{ candidate: input.new_candidates[0].id, reason: 'one_off' }],
  });
  await fixture.learnFrom(createClaudeSession().user('update both READMEs').say('OK.'));
  fixture.editResponse = (response) => response;
  await fixture.learnFrom(createClaudeSession().user('and the two READMEs too').say('OK.'));
  expect(fixture.listLive()[0].evidence).toHaveLength(2);
});

test('the model may dismiss a local draft', async () => {
  const config = { optimistic_integration: { enabled: 'off' } };
  const fixture = await createFixture([{ match: 'pytest', content: 'pytest is not on the PATH.' }], config);
  fixture.editResponse = (_, input) => ({
    proposals: [],
    dismissed: input.earlier_candidates.map(({ id }) => ({ candidate: id, reason: 'obvious' })),
  });
  const createSession = (prompt) =>
    createClaudeSession()
      .user(prompt)
      .fail('pytest tests', 'bash: pytest: command not found', 127)
      .bash('uv run pytest tests');
  await fixture.learnFrom(createSession('Test the basket.'), createSession('Test the header.'));
  const { sandbox } = fixture;
  expect(fixture.getLastReduceInput().earlier_candidates).toMatchObject([{ by_code: true }]);
  expect(filterPending(readProposals(sandbox.home), openStore(sandbox.context()))).toEqual([]);
});
