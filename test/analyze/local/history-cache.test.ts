import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { CallHistory } from '../../../lib/analyze/local/call-history.ts';
import { findMistakes } from '../../../lib/analyze/local/find-mistakes.ts';
import { HistoryCache } from '../../../lib/analyze/local/history-cache.ts';
import { config, createSession } from './calls.ts';

const FAILED_CALL = ['prettier --write src', 'zsh: command not found: prettier'];
const STEPS = [FAILED_CALL, FAILED_CALL, 'npx prettier --write src', 'prettier --write src', 'git status'];

it('finds the same mistakes in a history that grows call by call as in one that is built at once', async () => {
  const session = fc.tuple(fc.array(fc.constantFrom(...STEPS), { maxLength: 3 }), fc.constantFrom('shop', 'blog'));
  const property = fc.property(fc.array(session, { minLength: 4, maxLength: 7 }), (sessions) => {
    const calls = sessions.flatMap(([steps, project], day) => createSession(day, steps, project));
    const history = new CallHistory();
    for (const [index, call] of calls.entries()) {
      const expected = findMistakes(new CallHistory().add(calls.slice(0, index + 1)), config);
      expect(findMistakes(history.add([call]), config)).toEqual(expected);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

it('recomputes only after a call that the computation would read', () => {
  const history = new CallHistory().add(createSession(0, ['npm test']));
  const cache = new HistoryCache();
  const listMatches = () =>
    cache.getOrCompute(history, 'key', '', () => [
      ...history.iterateMatchingCalls({ kind: 'command_prefix', value: 'npm test' }, 'shop'),
    ]);
  const firstResult = listMatches();
  history.add(createSession(1, ['git status']));
  expect(listMatches()).toBe(firstResult);
  history.add(createSession(2, ['npm test']));
  expect(listMatches()).toHaveLength(2);
});
