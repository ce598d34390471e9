import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { diagnoseCall } from '../../../lib/analyze/local/diagnose.ts';
import { NAME_ERROR_PATTERNS } from '../../../lib/analyze/local/error-patterns/names.ts';
import { SHELL_ERROR_PATTERNS } from '../../../lib/analyze/local/error-patterns/shell.ts';
import { compileMistake } from '../../../lib/triggers/compile.ts';
import { createSession } from './calls.ts';

const FRAGMENTS = [
  'a',
  'b/',
  '/',
  '--',
  '-',
  'x',
  '.',
  '*',
  '?',
  '[',
  ']',
  '(',
  '$',
  '\\',
  '=',
  '+',
  '{',
  'é',
  '部',
  ':',
  '|',
];
const wordArbitrary = fc
  .array(fc.constantFrom(...FRAGMENTS), { minLength: 1, maxLength: 4 })
  .map((fragments) => fragments.join(''));
const templateArbitrary = fc.constantFrom(
  ...[...NAME_ERROR_PATTERNS, ...SHELL_ERROR_PATTERNS].flatMap(({ templates }) => templates),
);
const prefixArbitrary = fc.constantFrom('', 'git add ', 'cat ', 'npm run ', 'python ', 'cd a && sudo acme up ');

it('gives every failure a matcher that matches its source call', async () => {
  let failureCount = 0;
  const property = fc.property(prefixArbitrary, wordArbitrary, templateArbitrary, (prefix, subject, text) => {
    const [call] = createSession(1, [[`${prefix}${subject} -v`, text.replace('§', () => subject).replace('…', 'git')]]);
    for (const { mistake } of diagnoseCall(call)) {
      failureCount += 1;
      expect(compileMistake(mistake)(call)).toBe(true);
    }
  });
  await fc.assert(property, { seed: 20_270_104, numRuns: Number(process.env.FUZZ_RUNS ?? 600) });
  expect(failureCount).toBeGreaterThan(200);
});
