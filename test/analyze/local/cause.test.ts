import { expect, it } from 'vitest';
import { compileMistake, compileTrigger } from '../../../lib/triggers/compile.ts';
import { createSession, proposeLearnings } from './calls.ts';

it.each([
  [
    'a flag, with two wordings and a wrapper',
    ['du -b a', 'du: illegal option -- b'],
    ['du -b b', "error: unexpected argument '-b' found"],
    ['tracer run du -b c', 'du: invalid option -- b'],
  ],
  [
    'a flag, with and without a runner',
    ['uv run pytest --cov', 'unrecognized arguments: --cov'],
    ['pytest --cov', 'unrecognized arguments: --cov'],
  ],
  ['a program, in two shells', ['fd x', 'zsh: command not found: fd'], ['fd y', 'sh: 1: fd: not found']],
])('%s is one learning whose matchers match every failure', (_name, ...steps) => {
  const calls = steps.flatMap((step, day) => createSession(day, [step]));
  const [{ mistake, trigger }, ...others] = proposeLearnings(calls);
  expect(others).toEqual([]);
  expect(calls.filter(compileMistake(mistake))).toEqual(calls);
  expect(calls.filter(compileTrigger(trigger))).toEqual(calls);
});

it('keeps the same flag of two programs apart', () => {
  const steps = ['du', 'ls'].map((program) => [`${program} -b a`, `${program}: illegal option -- b`]);
  expect(proposeLearnings(createSession(1, steps), createSession(2, steps))).toHaveLength(2);
});

it('makes one learning of a missing directory and a missing path below it', () => {
  const directorySteps = [['cd web', 'cd: no such file or directory: web'], 'cd /shop/web'];
  const fileSteps = [['cat web/app.ts', 'cat: web/app.ts: No such file or directory'], 'cat /shop/web/app.ts'];
  const sessions = [directorySteps, directorySteps, fileSteps, fileSteps].map((steps, day) =>
    createSession(day, steps),
  );
  expect(proposeLearnings(...sessions)).toHaveLength(1);
});

it('names the subcommand that rejected a flag in every failure', () => {
  const steps = [['acme ticket show 7 --json', 'unknown flag: --json']];
  const [{ content }] = proposeLearnings(createSession(1, steps), createSession(2, steps));
  expect(content).toContain('`acme ticket show --json`');
});

it('takes the fix for a missing program from the one use whose status is not masked', () => {
  const steps = [['python a.py; python b.py', 'zsh: command not found: python'], 'python3 a.py; python3 b.py'];
  const [{ content }] = proposeLearnings(createSession(1, steps), createSession(2, steps));
  expect(content).toContain('What worked: `python3 b.py`');
});

it('gives the corrected directory, not one file, as the fix for a wrong directory', () => {
  const createSteps = (name) => [
    { tool: 'Read', input: `/srv/web/shop/${name}`, outcome: 'failed', error: 'File does not exist.' },
    { tool: 'Read', input: `/srv/work/shop/${name}` },
  ];
  const [{ content }] = proposeLearnings(createSession(1, createSteps('a.ts')), createSession(2, createSteps('b.ts')));
  expect(content).toBe('`/srv/web/…` has failed with "File does not exist". What worked: `/srv/work/…`');
});
