import { expect, test } from 'vitest';
import { killAndRerun } from '../support/kill-harness.ts';

const KILLS_PER_KIND = 100;

test.each(['night', 'learn'])(
  `${KILLS_PER_KIND} kills of %s lose or duplicate no data`,
  async (kind) => {
    const killedRunCount = await killAndRerun(kind, KILLS_PER_KIND, 2027);
    console.log(`${killedRunCount} of ${KILLS_PER_KIND} kills interrupted a running ${kind}.`);
    expect(killedRunCount).toBeGreaterThanOrEqual(0.75 * KILLS_PER_KIND);
  },
  3_600_000,
);
