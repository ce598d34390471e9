import { expect, test } from 'vitest';
import { haveDifferentFacts, findLostFacts } from '../../lib/text/facts.ts';

test.each([
  ['Run the migrations before deploying.', 'Never run the migrations before deploying.'],
  ['Use pnpm, not npm.', 'Use npm, not pnpm.'],
  ['Prefer tabs over spaces.', 'Prefer spaces over tabs.'],
  ['The API listens on port 8080.', 'The API listens on port 8081.'],
  ['Retry twice.', 'Retry.'],
  ['Deploy to staging on Fridays.', 'Deploy to production on Fridays.'],
  ['Delete it with git branch -d.', 'Delete it with git branch -D.'],
  ['Keep sessions in the cache.', 'Keep sessions in the Redis cache.'],
  ['Den Cache leeren.', 'Den Cache nicht leeren.'],
  ['main に push する', 'main に push しない'],
])('%j and %j differ', (left, right) => {
  expect(haveDifferentFacts(left, right)).toBe(true);
  expect(haveDifferentFacts(right, left)).toBe(true);
});

test.each([
  ['Run the migrations before deploying.', 'always run  migrations before deploying'],
  ["Don't push to main.", 'Do not push to main!'],
  ['You must use `pnpm` with Node 20.', 'You should use pnpm with node 20.'],
])('%j and %j have the same facts', (left, right) => {
  expect(haveDifferentFacts(left, right)).toBe(false);
  expect(haveDifferentFacts(right, left)).toBe(false);
});

test('lost facts are the identifiers, numbers and names that a rewording dropped', () => {
  const before = 'Run scripts/seed.sh --fresh against Postgres 16 with DB_URL set.';
  expect(findLostFacts(before, 'Seed postgres with scripts/seed.sh.')).toEqual(['--fresh', '16', 'DB_URL']);
});
