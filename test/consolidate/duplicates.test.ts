import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { detectDuplicates } from '../../lib/consolidate/detectors/duplicates.ts';
import { indexSubsets } from '../../lib/consolidate/subset-index.ts';
import { createLearning } from '../../lib/proposals/applier.ts';

const SHARED_SUFFIX =
  ' because the nightly release pipeline reads that artifact, signs it, uploads checksums and notifies downstream teams waiting on packages';

function detectMerges(...inputs) {
  const learnings = inputs.map((input, index) => {
    const fields = typeof input === 'string' ? { content: input } : input;
    return createLearning(
      { id: `${index}`, project: 'shop', type: 'pattern', source: 'inferred', confidence: 7, ...fields },
      new Date(),
    );
  });
  return detectDuplicates({ learnings });
}

const listTargetIds = (drafts) => drafts.map(({ targets }) => targets.map(({ id }) => id).sort());
const generateWords = (count, letter = 'a') =>
  Array.from({ length: count }, (_, index) => `${letter}${'bcdfghjklmnpqrtvwxyz'[index]}o`).join(' ');

test('a pair at cosine 0.95 merges, and pairs at 0.90 and 0.80 do not', () => {
  // The article marks the text as English, in which an added word is not taken for a negation.
  const createText = (count, letter) => `The ${generateWords(count, letter)}`;
  const results = detectMerges(
    createText(18),
    createText(20),
    createText(13, 'i'),
    createText(16, 'i'),
    createText(9, 'o'),
    createText(14, 'o'),
  );
  expect(listTargetIds(results)).toEqual([['0', '1']]);
  expect(results[0].lesson.content).toBe(createText(20));
  expect(results[0].justification).toContain('0.95');
});

test.each([
  ['case, spaces and punctuation', 'Run the tests before a commit.', 'run  the tests before a commit\r\n'],
  ['emphasis', 'Run the **tests** before a commit.', 'Run the tests before a commit.'],
  ['a moved clause', 'Before committing, run the tests.', 'Run the tests before committing.'],
  ['sentence order', 'Keep it small. Test it well.', 'Test it well. Keep it small.'],
  ['synonyms', 'Make sure the cache directory is empty.', 'Ensure the cache folder is empty.'],
  ['stop words', 'Please run the linter first.', 'You run a linter first.'],
  ['a contraction', "Don't push to main.", 'Do not push to main.'],
  ['one more word', `Build first${SHARED_SUFFIX}`, `Always build first${SHARED_SUFFIX}`],
  ['Chinese punctuation', '提交之前先运行测试。', '提交之前先运行测试'],
  ['composed accents', 'Prüfe zuerst die Änderungen.', 'Prüfe zuerst die Änderungen.'.normalize('NFD')],
])('learnings that differ only in %s merge', (_, left, right) => {
  expect(listTargetIds(detectMerges(left, right))).toEqual([['0', '1']]);
});

test.each([
  ['Cache the build', 'Never cache the build'],
  ['Cache the build', "Don't cache the build"],
  ['Den Build cachen', 'Den Build nicht cachen'],
  ['Use pnpm, not npm,', 'Use npm, not pnpm,'],
  ['Wait 30 seconds', 'Wait 60 seconds'],
  ['Retry the upload', 'Retry the upload twice'],
  ['Deploy to staging', 'Deploy to production'],
  ['Ask the team', 'Ask the Payments team'],
  ['Run `git push -f`', 'Run `git push -F`'],
  ['Run unit tests before style checks', 'Run style checks before unit tests'],
  ['Copy from blue to green', 'Copy to blue from green'],
  ['Turn caching on', 'Turn caching off'],
  ['Use cluster A', 'Use cluster B'],
  ['You can skip it', 'You must skip it'],
  ['Tag and sign it', 'Tag or sign it'],
  ['Keep size < limit', 'Keep size > limit'],
  ['Write it in C++', 'Write it in C#'],
  ['On mac, use brew. On linux, use apt. Do so', 'On mac, use apt. On linux, use brew. Do so'],
])('"%s" and "%s" are not merged, despite a long shared suffix', (left, right) => {
  expect(detectMerges(left + SHARED_SUFFIX, right + SHARED_SUFFIX)).toEqual([]);
  expect(detectMerges(right + SHARED_SUFFIX, left + SHARED_SUFFIX)).toEqual([]);
});

test('duplicates are not merged across projects or with different triggers, and a single trigger is retained', () => {
  const content = 'Check the lock file.';
  const createTriggeredFields = (value) => ({ content, trigger: { kind: 'command_prefix', value } });
  expect(detectMerges(content, { content, project: 'blog' })).toEqual([]);
  expect(detectMerges(createTriggeredFields('npm ci'), createTriggeredFields('yarn'))).toEqual([]);
  const results = detectMerges(content, createTriggeredFields('npm ci'), createTriggeredFields('yarn'));
  expect(listTargetIds(results)).toEqual([['0', '1']]);
  expect(results[0].lesson.trigger.value).toBe('npm ci');
});

test('the index misses no subset that a comparison of all pairs finds', async () => {
  const termSetArbitrary = fc
    .uniqueArray(fc.nat(7), { minLength: 1 })
    .map((terms) => ({ terms: terms.sort((left, right) => left - right) }));
  const property = fc.property(
    fc.array(termSetArbitrary, { minLength: 40, maxLength: 200 }),
    termSetArbitrary,
    fc.nat(3),
    (items, { terms }, maxGaps) => {
      const results = new Set(indexSubsets(items)(terms, maxGaps));
      const subsets = items.filter((item) => item.terms.every((term) => terms.includes(term)));
      expect(subsets.filter((item) => terms.length - item.terms.length <= maxGaps && !results.has(item))).toEqual([]);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 200 });
});
