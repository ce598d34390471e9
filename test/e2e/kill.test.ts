import { expect, test } from 'vitest';
import { killAndRerun } from '../support/kill-harness.ts';

test.each([
  ['night', 6],
  ['learn', 4],
])(
  'a rerun of %s after SIGKILL at any point gives the same state as an uninterrupted run',
  async (kind, killCount) => {
    expect(await killAndRerun(kind, killCount, 1)).toBeGreaterThanOrEqual(killCount / 2);
  },
  600_000,
);
