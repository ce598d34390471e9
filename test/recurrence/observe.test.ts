import { expect, test } from 'vitest';
import { collectObservations } from '../../lib/recurrence/observe.ts';

test.each([
  [null, ['analyzed']],
  [{ kind: 'command_prefix', value: 'npm install' }, ['analyzed', 'waiting']],
])('a stated rule with mistake %j counts the sessions %j', (mistake, expectedIds) => {
  const learning = { source: 'user-stated', trigger: null, mistake, evidence: [] };
  const trial = { learning, basis: 'start', earlier: [], exposed: [{ id: 'analyzed' }, { id: 'waiting' }] };
  const observations = collectObservations(
    [trial],
    () => [],
    () => new Set(['waiting']),
  ).get(trial);
  expect(observations.map(({ session }) => session.id)).toEqual(expectedIds);
});
