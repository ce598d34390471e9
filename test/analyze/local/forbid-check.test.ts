import { expect, test } from 'vitest';
import { createSession, proposeLearnings } from './calls.ts';

const FLAG_FAILURE = ['git log --no-stat -3', 'fatal: unrecognized argument: --no-stat'];

const proposeFromSteps = (steps, ...otherSessions) =>
  proposeLearnings(...[1, 2, 3, 4].map((day) => createSession(day, steps)), ...otherSessions)[0];

test.each([
  [FLAG_FAILURE, 'git log -3'],
  [['python s.py', 'zsh: command not found: python'], 'python3 s.py'],
  [['npm add p', 'PreToolUse:Bash hook error: [guard.sh]: This project uses pnpm, not npm.'], 'pnpm add p'],
])('the trigger of %j becomes a forbid check', (failure, fix) => {
  const { trigger, check } = proposeFromSteps([failure, fix]);
  expect(check).toEqual({ kind: 'forbid', call: trigger });
});

test.each([
  ['no fix is known', [FLAG_FAILURE]],
  ['a missing file may come to exist', [['cat src/a.ts', 'cat: src/a.ts: No such file or directory'], 'cat lib/a.ts']],
  [
    'the fix contains the failed command',
    [['ruff check f', 'zsh: command not found: ruff'], 'source .venv/bin/activate && ruff check f'],
  ],
])('a trigger gets no check if %s', (_, steps) => {
  const learning = proposeFromSteps(steps);
  expect(learning.trigger).not.toBeNull();
  expect(learning).not.toHaveProperty('check');
});

test('a trigger that matched a call that worked gets no check', () => {
  const learning = proposeFromSteps([FLAG_FAILURE, 'git log -3'], createSession(2.5, [FLAG_FAILURE[0]]));
  expect(learning.trigger).not.toBeNull();
  expect(learning).not.toHaveProperty('check');
});
