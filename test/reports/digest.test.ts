import { expect, test } from 'vitest';
import { composeDigest } from '../../lib/reports/digest-file.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { createIntegrationSandbox } from '../support/integration.ts';

test('the digest lists changes with quotes, pending and rejected proposals, and only the count of deferred proposals', async () => {
  const sandbox = createIntegrationSandbox({ max_stated_per_day: 1 });
  const createDraft = (content, confidence) => ({
    lesson: createContent(content),
    confidence,
    evidence: [createQuote(content, { text: `I said: ${confidence}` })],
  });
  await sandbox.integrateDrafts(
    createDraft('Run `make check` first.', 10),
    createDraft('Over the cap.', 8),
    createDraft('A mere guess.', 2),
  );
  sandbox.saveDrafts(createDraft('Still undecided.', 9));
  const digest = await composeDigest(sandbox.context(), '2027-01-04');
  expect(digest).toContain('1 change, 2 held back, 1 waiting');
  expect(digest).toMatch(
    /What changed[^]*Run `make check` first[^]*you, 2027-01-04: “I said: 10”[^]*What waits[^]*Still undecided[^]*Held back[^]*A mere guess. \(confidence too low[^]*1 proposal met a cap/,
  );
  expect(digest).not.toContain('Over the cap.');
});
