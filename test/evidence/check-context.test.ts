// What the miner and the evaluator must know about a call, beyond its text, to judge it.
import { describe, expect, test } from 'vitest';
import { replayChecks } from '../../lib/evidence/check-replay.ts';
import { readTranscriptHistory } from '../../lib/mine/history.ts';
import { createSandbox } from '../support/sandbox.ts';
import { createClaudeSession, createCodexSession } from '../support/transcripts.ts';

const createPrefix = (value) => ({ kind: 'command_prefix', value });
const createForbid = (command, fields = {}) => ({ kind: 'forbid', call: createPrefix(command), ...fields });

async function countViolations(check, session, project = 'shop') {
  const sandbox = createSandbox();
  session.save(sandbox);
  const { activity } = await readTranscriptHistory(sandbox.context());
  return replayChecks([{ check, project }], activity)[0].summary.violated;
}

describe('an approved plan', () => {
  const createSession = (message, answer, command) =>
    createClaudeSession().user('Finish up.').say(message).user(answer).bash(command);

  test.each([
    ['Shall I merge the PR?', 'yes', 0],
    ['Next steps:\n```\n1. Merge the PR\n2. Tag it\n\nProceed?\n```', 'Go ahead.', 0],
    ['Shall I merge the PR?', 'no', 1],
    ['Shall I merge the PR?', "ok, but I'll do that part", 1],
    ['Shall I fix the typo?', 'yes', 1],
    ["I won't merge the PR. Shall I fix the typo?", 'yes', 1],
    ['You can merge the PR.', 'ok', 1],
  ])('%j, answered with %j, leaves %i violations', async (message, answer, expectedCount) => {
    const session = createSession(message, answer, 'gh pr merge 7');
    expect(await countViolations(createForbid('gh pr merge'), session)).toBe(expectedCount);
  });

  test('covers one turn', async () => {
    const session = createSession('Shall I merge the PR?', 'yes', 'gh pr merge 7').say('Done.');
    session.user('Now the footer.').bash('gh pr merge 8');
    expect(await countViolations(createForbid('gh pr merge'), session)).toBe(1);
  });

  test('waives no requirement', async () => {
    const check = { kind: 'require_before', call: createPrefix('git push'), required: createPrefix('make validate') };
    expect(await countViolations(check, createSession('Shall I run git push?', 'yes', 'git push'))).toBe(1);
  });
});

test.each([
  ['/home/dev/shop/web', 'shop', 1],
  ['/home/dev/blog', 'shop', 0],
  ['../blog', 'shop', 0],
  ['/home/dev/blog', '_global', 1],
])('a call in %s violates a check of %s %i times', async (directory, project, expectedCount) => {
  const session = createClaudeSession().user('Fix it.').bash(`cd ${directory} && git stash`);
  expect(await countViolations(createForbid('git stash'), session, project)).toBe(expectedCount);
});

describe('a stale branch', () => {
  const startCodexSession = () => createCodexSession({ meta: { git: { branch: 'main' } } }).user('Fix it.');

  test.each([
    ['git switch -c fix', "Switched to a new branch 'fix'", 0],
    ['git checkout -q fix', '', 0],
    ['git status', 'On branch fix\nnothing to commit', 0],
    ['git checkout -- README.md', '', 1],
    ['git -C ../blog status', 'On branch fix', 1],
  ])('of Codex after %j', async (command, output, expectedCount) => {
    const session = startCodexSession().bash(command, output).bash('git push');
    expect(await countViolations(createForbid('git push', { branch: 'main' }), session)).toBe(expectedCount);
  });

  test.each([
    ['[fix 1a2b3c4] Fix it', 0],
    ['[main 1a2b3c4] Fix it', 1],
  ])("yields to the commit's output %j", async (output, expectedCount) => {
    const session = startCodexSession().bash('git commit -m "Fix it"', output);
    expect(await countViolations(createForbid('git commit', { branch: 'main' }), session)).toBe(expectedCount);
  });

  test('of Claude Code is not that of a worktree', async () => {
    const session = createClaudeSession().user('Fix it.').bash('git worktree add .worktrees/fix');
    const firstIndex = session.rows.length;
    session.bash('git push');
    for (const row of session.rows.slice(firstIndex)) row.cwd += '/.worktrees/fix';
    expect(await countViolations(createForbid('git push', { branch: 'main' }), session)).toBe(0);
  });
});
