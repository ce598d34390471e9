import { expect, test } from 'vitest';
import { createPrefilter } from '../../../lib/analyze/map-reduce/prefilter.ts';
import { createQuote } from '../../support/builders.ts';

const rules = [
  'Use pnpm, not npm.',
  'Generated clients live in src/gen. Never edit them by hand.',
  'Squash commits before merging.',
  'Target Node 20 in every package.',
].map((text) => ({ path: 'CLAUDE.md', text }));
const conclusionQuotes = [createQuote('s1', { kind: 'conclusion', own_words: false })];

test.each([
  ['Always use pnpm here, not npm.', conclusionQuotes, 'known'],
  ['The generated clients live in src/gen.', conclusionQuotes, 'known'],
  ['Use pnpm, not npm.', [createQuote('s1')], 'ignored'],
  ['Use pnpm, not npm.', [createQuote('s1', { kind: 'episode', own_words: false })], 'ignored'],
  ['Use npm, not pnpm.', conclusionQuotes, 'differs'],
  ['Do not squash commits before merging.', conclusionQuotes, 'differs'],
  ['Target Node 22 in every package.', conclusionQuotes, 'differs'],
  ['Deploys need the VPN.', conclusionQuotes, 'new'],
])('%s (case %#)', (content, evidence, expectedVerdict) => {
  expect(createPrefilter(rules, 0.35)(content, evidence).verdict).toBe(expectedVerdict);
});

test('a threshold over 1 disables the prefilter', () => {
  expect(createPrefilter(rules, 1.1)(rules[0].text, conclusionQuotes).verdict).toBe('new');
});
