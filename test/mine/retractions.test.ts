import { describe, expect, test } from 'vitest';
import { readActivity } from '../../lib/evidence/activity.ts';
import { readQueue } from '../../lib/evidence/queue.ts';
import { runLearn } from '../../lib/pipeline/learn.ts';
import { filterPending, readProposals } from '../../lib/proposals/storage.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { createSandbox, getTimeAfterDays } from '../support/sandbox.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';
import { listQueuedTurns, runMineStep } from './support.ts';

const RULE = 'always deploy to the staging cluster first';
const getTimeAfterSeconds = (seconds) => getTimeAfterDays(-0.5 + seconds / 86_400);

/** Sends `text` in place of the prompt `rewoundText`. */
function rewindTo(session, rewoundText, text) {
  const { parentUuid } = session.rows.find((row) => row.message?.content === rewoundText);
  return session.user(text, { parentUuid });
}

describe.each([
  ['in one run', false],
  ['with a run after each step', true],
])('%s', (_, minesEachStep) => {
  /** Each step returns a session to save. */
  async function mineSteps(...steps) {
    const sandbox = createSandbox();
    for (const step of steps) {
      step().save(sandbox);
      if (minesEachStep) await runMineStep(sandbox, { isIncremental: true });
    }
    await runMineStep(sandbox);
    return sandbox;
  }
  const countOccurrences = (sandbox) => readQueue(sandbox.home).find(({ text }) => text === RULE)?.sightings.length;

  test('a Claude Code rewind removes the turn and all later ones', async () => {
    const session = createClaudeSession().user('look at the build').say('Done.');
    const sandbox = await mineSteps(
      () => session.user(RULE).say('Sure.').refuse('rm x', 'keep that file').user('and tag it').say('Tagged.'),
      () => rewindTo(session, RULE, 'list the clusters'),
    );
    expect(listQueuedTurns(sandbox)).toEqual(['look at the build', 'list the clusters']);
    const prompts = [...readActivity(sandbox.home)].filter(({ kind }) => kind === 'prompt');
    expect(prompts).toMatchObject([{ text: 'look at the build' }, { text: 'list the clusters' }]);
  });

  test('a rewound first prompt that is sent again counts once', async () => {
    const session = createClaudeSession();
    const sandbox = await mineSteps(
      () => session.user(RULE).say('Sure.'),
      () => rewindTo(session, RULE, RULE),
    );
    expect(countOccurrences(sandbox)).toBe(1);
  });

  test('a record that is written twice is no rewind', async () => {
    const session = createClaudeSession().user(RULE).say('Sure.').user('and tag it');
    const sandbox = await mineSteps(
      () => session,
      () => session.raw(session.rows[0]),
    );
    expect(listQueuedTurns(sandbox)).toEqual([RULE, 'and tag it']);
  });

  test('a queued message that the user takes back is removed', async () => {
    const session = createClaudeSession().user('look at the build').say('Done.');
    const sandbox = await mineSteps(
      () => session.queue('enqueue', RULE),
      () => session.queue('popAll'),
    );
    expect(listQueuedTurns(sandbox)).toEqual(['look at the build']);
  });

  test('a Codex rollback removes num_turns turns', async () => {
    const session = createCodexSession().user('look at the build');
    const sandbox = await mineSteps(
      () => session.user(RULE).say('Sure.').user('and tag it'),
      () => session.event({ type: 'thread_rolled_back', num_turns: 2 }).user('list the clusters'),
    );
    expect(listQueuedTurns(sandbox)).toEqual(['look at the build', 'list the clusters']);
  });

  test.each(['parent', 'task'])('the prompt of a spawned task is no turn when the %s is read first', async (first) => {
    const steps = [
      () => createClaudeSession().user('tidy up').call('mcp__ccd_session__spawn_task', { title: 'a', prompt: RULE }),
      () => createClaudeSession({ at: getTimeAfterSeconds(3600) }).user(RULE),
    ];
    const sandbox = await mineSteps(...(first === 'parent' ? steps : steps.toReversed()));
    expect(listQueuedTurns(sandbox)).toEqual(['tidy up']);
  });

  test.each([
    ['resubmitted at once', 1, 30, (session) => session.user(RULE)],
    ['queued, then delivered in a fork', 1, 30, (session) => session.user('start').queue('enqueue', RULE)],
    ['typed again an hour later', 2, 3600, (session) => session.user(RULE)],
    ['typed again after its session went on', 2, 30, (session) => session.user(RULE).say('Sure.').user('next')],
  ])('a prompt that is %s has %i occurrences', async (_, expectedCount, delaySeconds, buildSession) => {
    const sandbox = await mineSteps(
      () => buildSession(createClaudeSession()),
      () => createClaudeSession({ at: getTimeAfterSeconds(delaySeconds) }).user(RULE),
    );
    expect(countOccurrences(sandbox)).toBe(expectedCount);
  });
});

test('a turn is removed after a full buffer of evidence was queued with it', async () => {
  const turnCount = 10_000;
  const sandbox = createSandbox();
  const longSession = createClaudeSession({ at: getTimeAfterSeconds(3600) }).user(RULE);
  for (let index = 0; index < turnCount; index++) longSession.user(`rename item ${index}`);
  longSession.save(sandbox);
  // Read last, because it is saved last.
  createClaudeSession()
    .user('tidy up')
    .call('mcp__ccd_session__spawn_task', { title: 'a', prompt: RULE })
    .save(sandbox);
  await runMineStep(sandbox);
  const turns = listQueuedTurns(sandbox);
  expect(turns).not.toContain(RULE);
  expect(turns).toHaveLength(turnCount + 1);
});

describe('a rewind after dream learn', () => {
  const [PNPM_RULE, NO_PNPM_RULE] = ['Always use pnpm in this repo.', 'Never use pnpm in this repo.'];

  async function createLearner(prompts, enabled = 'active') {
    const sandbox = createIntegrationSandbox({ enabled });
    const session = createClaudeSession().user('look at the build').say('Done.');
    const learn = async () => {
      session.say('Done.').save(sandbox);
      await runLearn(sandbox.context(), () => {});
    };
    for (const prompt of prompts) {
      session.user(prompt);
      await learn();
    }
    const rewind = (rewoundText, text) => {
      rewindTo(session, rewoundText, text);
      return learn();
    };
    return { sandbox, rewind };
  }

  test('retires the stated rule', async () => {
    const { sandbox, rewind } = await createLearner([PNPM_RULE]);
    expect(sandbox.listLiveContents()).toEqual([PNPM_RULE]);
    await rewind(PNPM_RULE, 'list the packages');
    expect(sandbox.listLiveContents()).toEqual([]);
  });

  test('keeps a rule that the new prompt states again', async () => {
    const { sandbox, rewind } = await createLearner([PNPM_RULE]);
    await rewind(PNPM_RULE, PNPM_RULE);
    expect(sandbox.listLiveContents()).toEqual([PNPM_RULE]);
  });

  test('restores the rule that it replaced', async () => {
    const { sandbox, rewind } = await createLearner([PNPM_RULE, NO_PNPM_RULE]);
    expect(sandbox.listLiveContents()).toEqual([NO_PNPM_RULE]);
    await rewind(NO_PNPM_RULE, 'list the packages');
    expect(sandbox.listLiveContents()).toEqual([PNPM_RULE]);
  });

  test('discards the pending proposal', async () => {
    const { sandbox, rewind } = await createLearner([PNPM_RULE], 'off');
    const listPending = () => filterPending(readProposals(sandbox.home), sandbox.getStore());
    expect(listPending()).toHaveLength(1);
    await rewind(PNPM_RULE, 'list the packages');
    expect(listPending()).toEqual([]);
  });
});
