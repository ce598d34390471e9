import { expect, test } from 'vitest';
import { scoreReplay } from '../../eval/replay/score.ts';
import { createSandbox, createTempDirectory, getTimeAfterDays } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

// No keyless rule matches this, so only the model can learn it.
const STATEMENT = 'The changelog entry is missing again, it belongs in the same commit.';

/** Replays one session per item of `startDays`, each of which states the same lesson in its second turn. */
function replayStatements(startDays, isNightlyOnly) {
  const sandbox = createSandbox();
  const uuids = startDays.map((days, index) => {
    const session = createClaudeSession({ at: getTimeAfterDays(days) })
      .user(`Fix failing test number ${index}.`)
      .bash('npm test')
      .say('Fixed.')
      .user(`${STATEMENT} (${index})`);
    const { uuid } = session.rows.at(-1);
    session.say('Added.').save(sandbox);
    return uuid;
  });
  const lessons = [{ id: 'changelog', lesson: 'Commit the changelog entry with its change.', clear: true, uuids }];
  const trial = { lessons, projectsRoot: sandbox.agents.claudeProjects, userHome: createTempDirectory() };
  return scoreReplay(trial, { apiEnv: null, isNightlyOnly });
}

function listOutcomes({ restatements }) {
  return restatements.map(({ outcome }) => outcome);
}

test('learning between nights delivers a lesson to the next session of the same day', async () => {
  const score = await replayStatements([0.3, 0.4], false);
  expect(listOutcomes(score)).toEqual(['delivered']);
  expect(score.human_turns).toBe(4);
  expect(score.requests.map.count).toBe(2);
  const requestCharacters = Object.values(score.requests).reduce((sum, { characters }) => sum + characters, 0);
  expect(score.characters_per_human_turn).toBe(Math.round(requestCharacters / 4));
});

test('with nightly runs only, a lesson is delivered after a night and the dwell', async () => {
  const score = await replayStatements([0.3, 0.4, 1.3, 2.3], true);
  expect(listOutcomes(score)).toEqual(['not_learned', 'stored', 'delivered']);
  expect(score.nightly_problems).toEqual({});
});
