import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { extractRequiredLiterals } from '../../lib/triggers/literals.ts';
import { compileMatcher, validateMatcher } from '../../lib/triggers/matcher.ts';
import { normalizeForPrefilter, mayMatch } from '../../lib/triggers/prefilter.ts';
import { parseScript } from '../../lib/triggers/shell/commands.ts';

const RUN_OPTIONS = { seed: 20_270_104, numRuns: Number(process.env.FUZZ_RUNS ?? 1500) };
const createStringArbitrary = (tokens, maxLength) =>
  fc.array(fc.constantFrom(...tokens), { minLength: 1, maxLength, size: 'max' }).map((list) => list.join(''));

const LETTERS = ['a', 'b', 'ab', 'K', '\u212a', 's', 'ſ', 'σ', 'ς', 'é', 'e\u0301', '部', '1', ' ', '/', '.', '-', "'"];
const REGEX = ['(', ')', '(?:', '(?i)', '(?-i)', '(a|b)', '|', '?', '*', '+', '{0,2}', '{2}', '{', '[ab]', '[^]a]'];
const ESCAPES = ['\\b', '\\s', '\\x61', '\\141', '\\pL', '\\p{Greek}', '\\Qa|\\E', '\\(', '[[:alpha:]]', '^', '$'];
const SHELL = ['"', "'", '\\', '\\\n', '\n', ' ', ' ', ';', '&&', '|', '$(', ')', '`', '<<E\n', '\nE\n', '#', '>', '='];
const PROGRAMS = ['sudo ', 'git -C ', 'bash -c ', 'grep ', 'echo ', ' -m ', "$'\\x61'", '$"a"', '${', '}', 'if ', '(('];

const matchers = fc.oneof(
  fc.record({ kind: fc.constant('regex'), value: createStringArbitrary([...LETTERS, ...REGEX, ...ESCAPES], 6) }),
  fc.record({
    kind: fc.constant('path_glob'),
    value: createStringArbitrary([...LETTERS, '*', '**/', '?', '[a-b]', '{a,s}', '[', '{'], 4),
  }),
  fc.record({ kind: fc.constant('command_prefix'), value: createStringArbitrary(LETTERS, 2) }),
  fc.record({
    kind: fc.constant('phrase_set'),
    value: fc.array(createStringArbitrary(LETTERS, 3), { minLength: 1, maxLength: 3 }),
  }),
);

it('never rules out a text that matches', async () => {
  let matchCount = 0;
  const property = fc.property(
    matchers,
    fc.array(createStringArbitrary(LETTERS, 12), { minLength: 30, maxLength: 30 }),
    (matcher, texts) => {
      if (validateMatcher(matcher)) return;
      for (const text of texts.filter(compileMatcher(matcher))) {
        matchCount += 1;
        expect(mayMatch(extractRequiredLiterals(matcher), normalizeForPrefilter(text))).toBe(true);
      }
    },
  );
  await fc.assert(property, RUN_OPTIONS);
  expect(matchCount).toBeGreaterThan(200);
});

it('rules out a text that lacks the words', async () => {
  const literals = extractRequiredLiterals({ kind: 'regex', value: '\\b(npm|yarn) (?:run )?installs?' });
  const verdicts = ['yarn INSTALL', 'pip install', 'npm ci'].map((text) =>
    mayMatch(literals, normalizeForPrefilter(text)),
  );
  expect(verdicts).toEqual([true, false, false]);
});

it('parses any command line into single lines whose words the prefilter can find in the input', async () => {
  const property = fc.property(createStringArbitrary([...LETTERS, ...SHELL, ...PROGRAMS], 25), (input) => {
    const { commands, outline } = parseScript(input);
    for (const line of [outline, ...commands.map(({ text }) => text)]) {
      expect(line).not.toContain('\n');
      expect(
        mayMatch(extractRequiredLiterals({ kind: 'command_prefix', value: line }), normalizeForPrefilter(input)),
      ).toBe(true);
    }
  });
  await fc.assert(property, RUN_OPTIONS);
});

it.each(['$(', '(', '"$(', 'sudo ', 'a|', 'bash -c ', '{ ', '`'])('parses %j repeated 30,000 times', (token) => {
  expect(parseScript(`ls; ${token.repeat(30_000)}`).commands[0].text).toBe('ls');
});
