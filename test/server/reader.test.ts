import { expect, test } from 'vitest';
import { HomeReader } from '../../lib/server/reader.ts';
import { applyProposal } from '../../lib/proposals/applier.ts';
import { runTransaction } from '../../lib/learnings/transact.ts';
import { createTestProposal, seedLearnings } from '../support/builders.ts';
import { getTimeAfterDays, MONDAY, createSandbox } from '../support/sandbox.ts';

test('the journal is read again only when it changes or an activation delay ends', () => {
  const sandbox = createSandbox();
  let now = new Date(MONDAY);
  const reader = new HomeReader({ ...sandbox.context(), now: () => now });
  seedLearnings(sandbox.context(), ['Squash.']);
  const cachedStore = reader.getStore();
  expect(reader.getStore()).toBe(cachedStore);

  const effectiveAt = getTimeAfterDays(0.001);
  runTransaction(sandbox.context(), (writer) =>
    applyProposal(writer, createTestProposal(), { actor: 'auto', batch: 'b', effectiveAt }),
  );
  expect(reader.getStore().listHeads()).toHaveLength(2);
  expect(reader.getStore().listVisible()).toHaveLength(1);
  now = new Date(effectiveAt);
  expect(reader.getStore().listVisible()).toHaveLength(2);
});
