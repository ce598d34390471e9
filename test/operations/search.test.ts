import { expect, test } from 'vitest';
import { searchLearnings } from '../../lib/operations/search.ts';
import { createQuote, seedLearnings } from '../support/builders.ts';
import { createSandbox } from '../support/sandbox.ts';

test('a search finds an id, a project and a quote, after the matches in content', () => {
  const context = createSandbox().context();
  const [{ id }] = seedLearnings(context, [
    { content: 'Use pnpm.', project: 'billing', evidence: [createQuote('s1', { text: 'The lockfile broke again' })] },
    'Commit the lockfile.',
  ]);
  const searchContents = (query) => searchLearnings(context, query).map(({ content }) => content);

  expect(searchContents(id.slice(0, 6))).toEqual(['Use pnpm.']);
  expect(searchContents('Billing')).toEqual(['Use pnpm.']);
  expect(searchContents('lockfile')).toEqual(['Commit the lockfile.', 'Use pnpm.']);
});
