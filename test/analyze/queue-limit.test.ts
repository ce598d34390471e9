import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { updateAnalysisState } from '../../lib/evidence/candidates.ts';
import { dequeueEvidence, readQueue, readUnanalyzedSessions } from '../../lib/evidence/queue.ts';
import { listQueuedTurns, runMineStep } from '../mine/support.ts';
import { createSandbox, getTimeAfterDays } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const STATED_RULE = 'remember: releases go out on Tuesdays';
const CORRECTION = 'No, you forgot the changelog entry.';
const REQUESTS = ['Add a cart page to the shop', 'Add a login page to the shop', 'Add a search page to the shop'];

/** Mines one session per turn, oldest first, and then limits the queue to the size of `rowCount` average rows. */
async function createFullQueue(turns, rowCount) {
  const sandbox = createSandbox();
  for (const [index, text] of turns.entries())
    createClaudeSession({ id: `s${index}`, at: getTimeAfterDays(index - 10) })
      .user(text)
      .save(sandbox);
  await runMineStep(sandbox);
  const { size } = statSync(join(sandbox.home.evidence, 'queue.jsonl'));
  sandbox.configure({ queue_max_mb: ((rowCount + 0.5) * size) / turns.length / 1e6 });
  return sandbox;
}

it.each([
  [1, [STATED_RULE]],
  [2, [STATED_RULE, CORRECTION]],
  [3, [STATED_RULE, CORRECTION, REQUESTS[2]]],
])('keeps rules, then corrections, then the newest turns, in a queue of %i', async (rowCount, expected) => {
  const sandbox = await createFullQueue([STATED_RULE, CORRECTION, ...REQUESTS], rowCount);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual(expected);
});

it('reports what it removed once, and names the setting', async () => {
  const sandbox = await createFullQueue(REQUESTS, 1);
  const { counts, notes } = await runMineStep(sandbox);
  expect(counts['dropped.queue_full']).toBe(2);
  expect(notes.at(-1)).toMatch(/Removed 2 pieces of unread evidence.*queue_max_mb/);
  expect((await runMineStep(sandbox)).counts).not.toHaveProperty(['dropped.queue_full']);
});

it('applies the limit to what the same run mines', async () => {
  const sandbox = await createFullQueue([REQUESTS[0]], 1);
  createClaudeSession({ id: 's1', at: getTimeAfterDays(-1) })
    .user(REQUESTS[1])
    .save(sandbox);
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual([REQUESTS[1]]);
});

it('keeps evidence that is in a billed batch', async () => {
  const sandbox = await createFullQueue(REQUESTS, 1);
  updateAnalysisState(sandbox.home, () => ({ batched: [[{ id: readQueue(sandbox.home)[0].id, sightings: 1 }]] }));
  await runMineStep(sandbox);
  expect(listQueuedTurns(sandbox)).toEqual([REQUESTS[0]]);
});

it('removes no unread evidence if the analyzed rows account for the excess', async () => {
  const sandbox = await createFullQueue(REQUESTS, 2);
  dequeueEvidence(sandbox.home, readQueue(sandbox.home).slice(-1));
  const { counts } = await runMineStep(sandbox);
  expect(counts).not.toHaveProperty(['dropped.queue_full']);
  expect(listQueuedTurns(sandbox)).toEqual(REQUESTS.slice(0, 2));
});

it('counts the session of a removed turn as unread, even after the session continues and the rest is analyzed', async () => {
  const sandbox = await createFullQueue(REQUESTS.slice(0, 2), 1);
  await runMineStep(sandbox);
  createClaudeSession({ id: 's0', at: getTimeAfterDays(-10) })
    .user(REQUESTS[0])
    .bash('ls')
    .save(sandbox);
  await runMineStep(sandbox);
  dequeueEvidence(sandbox.home, readQueue(sandbox.home));
  expect(readUnanalyzedSessions(sandbox.home)).toEqual(new Set(['s0']));
});
