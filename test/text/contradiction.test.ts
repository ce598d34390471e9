import { expect, test } from 'vitest';
import { contradictsRule } from '../../lib/text/contradiction.ts';
import { isSubsumedBy } from '../../lib/text/stems.ts';

test.each([
  ['Never use tabs', 'Always use tabs'],
  ['From now on always squash commits', 'Never squash commits in this repo'],
  ['Install packages with pnpm, never with npm', 'Install packages with npm'],
  ['From now on use got instead of axios', 'Always use axios for HTTP requests'],
  ['From now on use spaces', 'Always use tabs for indentation'],
  ['Use npm, not pnpm', 'Use pnpm, not npm'],
  ['the staging database is on port 5434', 'the staging database is on port 5433'],
  ['Ab jetzt nie Tabs verwenden', 'Ab jetzt immer Tabs verwenden'],
  ['从现在开始不要使用npm', '从现在开始使用npm'],
  ['今後はnpmを使わないでください', '今後はnpmを使ってください'],
])('%j contradicts %j', (later, earlier) => {
  expect(contradictsRule(later, earlier)).toBe(true);
});

test.each([
  ['Always use pnpm', 'Use pnpm, not npm'],
  ['Never use yarn', 'Never use npm'],
  ['Never use npm', 'Always use pnpm'],
  ['Always run the linter before committing', 'Always run the tests before committing'],
  ['Never push to main', 'Always run the tests before you push to main'],
  ['Never commit secrets', 'Always scan commits for secrets'],
  ['Always use npm in the docs directory', 'Always use pnpm'],
  ['Use npm for the backend', 'Use pnpm for the frontend'],
  ['Never use pip', 'Always use uv pip install'],
  ['Never use port 8080', 'Never use port 3000'],
  ['Never commit without running the tests', 'Always commit after each task'],
  ['Always commit', 'Never commit without running the tests'],
  ['the test database is on port 5434', 'the staging database is on port 5433'],
])('%j does not contradict %j', (later, earlier) => {
  expect(contradictsRule(later, earlier)).toBe(false);
});

test.each([
  ['Använd mockar i testerna', 'Använd inte mockar i testerna'],
  ['Käytä mockeja testeissä', 'Älä käytä mockeja testeissä'],
  ['Gunakan mock dalam tes', 'Jangan gunakan mock dalam tes'],
  ['Dùng mock trong kiểm thử', 'Đừng dùng mock trong kiểm thử'],
  ['Testlerde mock kullan', 'Testlerde mock kullanma'],
  ['استخدم المحاكاة في الاختبارات', 'لا استخدم المحاكاة في الاختبارات'],
])('%j and its negation %j are not duplicates', (rule, negation) => {
  expect(isSubsumedBy(rule, negation)).toBe(false);
  expect(isSubsumedBy(negation, rule)).toBe(false);
});
