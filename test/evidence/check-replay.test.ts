import { expect, test } from 'vitest';
import { replayChecks } from '../../lib/evidence/check-replay.ts';
import { mineSessions } from '../mine/support.ts';
import { createQuote } from '../support/builders.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const createPrefix = (value) => ({ kind: 'command_prefix', value });
const NO_MERGE = { kind: 'forbid', call: createPrefix('gh pr merge') };
const VALIDATE = { kind: 'require_before', call: createPrefix('git push'), required: createPrefix('make validate') };
const TRANSLATE = {
  kind: 'require_after',
  call: { kind: 'path_glob', value: 'README.md' },
  required: { kind: 'path_glob', value: 'README.ja.md' },
};
const [README, TRANSLATION] = ['/home/dev/shop/README.md', '/home/dev/shop/README.ja.md'];

async function replaySessions(check, ...sessions) {
  const { activity } = await mineSessions(...sessions);
  return replayChecks([{ check, project: 'shop' }], activity)[0].summary;
}

test('forbid: each working turn is an opportunity, a mention is no call, and a requested call is set apart', async () => {
  const session = createClaudeSession({ id: 's1' }).user('Fix the bug.').bash('git commit -m "no gh pr merge"');
  session.user('Finish up.').bash('gh pr merge 4').bash('gh pr merge 5').user('Thanks.').say('Welcome.');
  session.user('Merge it.').bash('gh pr merge 6');
  const otherProject = createClaudeSession({ cwd: '/home/dev/blog' }).user('Go.').bash('gh pr merge 1');
  expect(await replaySessions(NO_MERGE, session, otherProject)).toMatchObject({
    unit: 'turn',
    applied: 2,
    violated: 1,
    requested: 1,
    examples: [{ session: 's1', input: 'gh pr merge 4', at: expect.stringMatching(/^2027-/) }],
    requested_examples: [{ input: 'gh pr merge 6' }],
  });
});

test("require_before: the requirement must succeed after the last edit, which may be a subagent's", async () => {
  const session = createClaudeSession({ id: 's1' }).user('Ship it.').bash('make validate').bash('git push origin a');
  session.fail('make validate', 'Error 1').bash('git push origin b').bash('make validate');
  session.resumeAt(getTimeAfterDays(-0.3)).bash('git push origin c').bash('make validate && git push origin d');
  const subagent = createClaudeSession({ id: 's1', subagent: 'a', at: getTimeAfterDays(-0.4) });
  expect(await replaySessions(VALIDATE, session, subagent.user('Edit.').edit(README))).toMatchObject({
    unit: 'call',
    applied: 4,
    violated: 2,
    examples: [{ input: 'git push origin c' }],
  });
});

test('a call that Dreaming refused is no opportunity, but one that the user refused is a violation', async () => {
  const session = createClaudeSession().user('Ship it.').call('Bash', { command: 'git push' });
  session.result('PreToolUse:Bash hook error: <dreaming-notes>Validate.</dreaming-notes>', { error: true });
  session.bash('make validate').bash('git push').edit(README).refuse('git push');
  expect(await replaySessions(VALIDATE, session)).toMatchObject({ applied: 2, violated: 1, interrupted_turns: 0 });
});

test('require_after: a turn lasts through a queued message, and an open turn is not judged', async () => {
  const session = createClaudeSession().user('Release.').edit(README);
  session.attach({ type: 'queued_command', prompt: 'Hurry up.' }).edit(TRANSLATION).user('Fix a typo.').edit(README);
  const { activity } = await mineSessions(session);
  const subjects = [{ check: TRANSLATE, project: 'shop' }];
  expect(replayChecks(subjects, activity)[0].summary).toMatchObject({ applied: 2, violated: 1 });
  expect(replayChecks(subjects, activity, () => true)[0].summary).toMatchObject({ applied: 1, violated: 0 });
});

test('a successful skill can be a requirement', async () => {
  const check = { ...VALIDATE, required: { kind: 'regex', value: '^security-review$' } };
  const session = createClaudeSession().user('Ship it.').call('Skill', { skill: 'security-review' }).result('Done.');
  expect(await replaySessions(check, session.bash('git push'))).toMatchObject({ applied: 1, violated: 0 });
});

test('a check that interrupts many turns is unsound, unless the user objected to them; one pass serves all', async () => {
  const session = createClaudeSession({ id: 's1' });
  for (let index = 0; index < 20; index++) session.user(`Task ${index}.`).bash(index < 5 ? 'gh pr merge' : 'ls');
  const { activity } = await mineSessions(session);
  const subject = { check: NO_MERGE, project: 'shop' };
  const objected = { ...subject, evidence: [createQuote('s1', { at: getTimeAfterDays(0) })] };
  const [withoutObjection, withObjection] = replayChecks([subject, objected], activity.values());
  expect(withoutObjection.summary).toMatchObject({ turns: 20, interrupted_turns: 5, is_sound: false });
  expect(withObjection.summary).toMatchObject({ violated: 5, interrupted_turns: 0, is_sound: true });
});
