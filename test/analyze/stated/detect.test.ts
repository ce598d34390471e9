import { expect, test } from 'vitest';
import { detectStatedRules } from '../../../lib/analyze/stated/detect.ts';

const listStoredRules = (turn) =>
  detectStatedRules(turn)
    .filter(({ isSelfContained }) => isSelfContained)
    .map(({ content }) => content);

test.each([
  'From now on, use pnpm instead of npm.',
  'from now on you can push to feature branches without asking',
  'From now on, commit messages are in English.',
  'From now on:\n- use pnpm\n- sign every commit',
  'Never push to main in this repo.',
  "Don't use default exports in this project",
  'In this repo we use tabs.',
  'Always run the linter before you commit it.',
  'Always check that the build passes.',
  'Please always answer in German',
  "Don't ever edit files under vendor/.",
  'Never force-push. Unless I ask for it.',
  'Never use npm. Use pnpm instead.',
  'Never use this.state directly',
  "Always use f-strings, it's cleaner",
  'Use conventional commits going forward.',
  'In the future, ask before deleting a branch.',
  'Whenever you change the schema, regenerate the client.',
  'Before committing, always run `make check`.',
  'Ab jetzt immer pnpm verwenden.',
  '今後はpnpmを使ってください。',
])('stores the whole of %j', (turn) => {
  expect(listStoredRules(turn)).toEqual([turn]);
});

test.each([
  ['remember: the staging database is on port 5433', ['the staging database is on port 5433']],
  [' Remember：deploys need a ticket.\r\nAsk for its number.', ['deploys need a ticket.\r\nAsk for its number.']],
  ['The API lives in services/api. Remember this.', ['The API lives in services/api.']],
  ['No, never commit the lockfile. Now fix the test.', ['never commit the lockfile.']],
  ['Always use tabs, now reformat the parser', ['Always use tabs']],
  ['Fix the login bug. From now on run the tests first.', ['From now on run the tests first.']],
  ['Never use npm. Always sign commits.', ['Never use npm.', 'Always sign commits.']],
])('stores only the rule of %j', (turn, expected) => {
  expect(listStoredRules(turn)).toEqual(expected);
});

test.each([
  'Run the tests',
  'Remember to update the changelog',
  'remember:',
  'Do you remember this?',
  'Never mind, use the old name',
  'Always fails on CI',
  'never run into an error like it',
  'From now on the button should be blue',
  'Never ask me that again',
  'Always show the total in the footer',
  'The cache is never cleared in this repo',
  'Add a linter in this repo',
  'You can force push this time',
  'Go ahead and push to main, you never have to worry',
  'For this task, keep the API stable. Never edit the tests.',
  'From now on skip the linter until the migration is done',
  'Should we always use pnpm from now on?',
  'From now on I will be on the other laptop',
  'In the future we can add a cache',
  'Rename the flag to avoid confusion in the future',
  'Put this sentence in the README:\nAlways use tabs.',
  'The wiki says "Be careful. Never use rebase." Is it right?',
  'Review my prompt\n```\nAlways use tabs.\n```',
  `${'Build the importer for the billing export. '.repeat(10)}Never change the column order.`,
  'never do that again',
  'remember: never do that again',
  'From now on, do it like this',
  'Always use that one',
  'Never touch this file',
  'Never push it to main',
  'From now on use option B',
])('stores nothing from %j', (turn) => {
  expect(listStoredRules(turn)).toEqual([]);
});
