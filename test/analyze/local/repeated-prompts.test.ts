import { expect, it } from 'vitest';
import { findRepeatedPrompts } from '../../../lib/analyze/local/repeated-prompts.ts';

const findRepeatedTexts = (...texts) =>
  findRepeatedPrompts(texts.map((text, index) => ({ text, session: `s${index}` }))).map(({ text, sessionCount }) => ({
    text,
    sessionCount,
  }));

it.each([
  ['Always use pnpm here, not npm.', 'Add a cart page. use pnpm here, not npm!'],
  ['Schreib die Commit-Nachrichten auf Englisch', 'Bitte schreib die Commit-Nachrichten auf Englisch.'],
  ['コミットメッセージは日本語で書いて', 'ボタンを直して。コミットメッセージは日本語で書いてください'],
  ['Не трогай файлы миграций', 'не трогай файлы миграций, пожалуйста'],
])('finds %s', (firstPrompt, secondPrompt) => {
  expect(findRepeatedTexts(firstPrompt, 'Why is the login page slow?', secondPrompt)).toEqual([
    { text: firstPrompt, sessionCount: 2 },
  ]);
});

it.each([
  'yes, go ahead and do that',
  'Sounds good, thanks very much!',
  'ja, bitte mach weiter',
  'はい、それで進めてください',
  '好的，没问题，继续',
  'да, давай, продолжай',
])('ignores the acknowledgment %s', (text) => expect(findRepeatedTexts(text, text, text)).toEqual([]));

it('requires two sessions', () => {
  const prompt = { text: 'Run the linter before committing', session: 'only' };
  expect(findRepeatedPrompts([prompt, { ...prompt }])).toEqual([]);
});

it('counts a template of several sentences once', () => {
  const template = 'Read the ticket first. Then write a failing test. Keep the diff small.';
  expect(findRepeatedTexts(template, template)).toHaveLength(1);
});
