import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getCurrentHealth } from '../../lib/health/state.ts';
import { createFailedOutcome, createSkippedOutcome, createSuccessOutcome } from '../../lib/domain/outcome.ts';
import { getRunsDirectory, saveRun } from '../../lib/runs/storage.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays, writeFile } from '../support/sandbox.ts';
import { reserveSpend } from '../support/spend.ts';

function saveNightlyRun(sandbox, day, outcomes = {}) {
  const at = getTimeAfterDays(day);
  const steps = Object.entries({ mine: createSuccessOutcome(), analyze: createSuccessOutcome(), ...outcomes }).map(
    ([name, outcome]) => ({
      name,
      duration_ms: 1,
      ...outcome,
    }),
  );
  const state = steps.some(({ status }) => status === 'failed') ? 'failed' : 'completed';
  saveRun(sandbox.home, {
    id: `run${100 + day}`,
    kind: 'night',
    day: at.slice(0, 10),
    offline: false,
    started_at: at,
    ended_at: at,
    state,
    pid: 1,
    current_step: null,
    steps,
    hidden: false,
  });
  sandbox.setClock(day);
}

const listReasons = (sandbox) =>
  getCurrentHealth(sandbox.context()).reasons.map(({ severity, code }) => `${severity} ${code}`);

test('health degrades with the age of the last success, without a new run', () => {
  const sandbox = createIntegrationSandbox();
  expect(listReasons(sandbox)).toEqual(['yellow never_run']);
  saveNightlyRun(sandbox, 0);
  sandbox.setClock(1);
  expect(listReasons(sandbox)).toEqual([]);
  sandbox.setClock(1.2);
  expect(listReasons(sandbox)).toEqual(['yellow success_aging']);
  sandbox.setClock(1.6);
  expect(listReasons(sandbox)).toEqual(['red no_recent_success']);
});

test("a step's failure is reported until that step next succeeds", () => {
  const sandbox = createIntegrationSandbox();
  const analyze = createFailedOutcome({ code: 'api_down', message: 'Down.', fix: 'Wait.' });
  saveNightlyRun(sandbox, 0);
  saveNightlyRun(sandbox, 1, { analyze });
  expect(listReasons(sandbox)).toEqual(['red api_down', 'red analyze_failed']);
  saveNightlyRun(sandbox, 2, { analyze });
  expect(listReasons(sandbox)).toEqual(['red api_down', 'red analyze_failed', 'red no_recent_success']);
  expect(getCurrentHealth(sandbox.context()).consecutive_red_nights).toBe(2);
  saveNightlyRun(sandbox, 3);
  expect(listReasons(sandbox)).toEqual([]);
});

test.each(['gate_closed', 'gate_paused'])('%s turns red on the third consecutive day', (code) => {
  const sandbox = createIntegrationSandbox();
  const dailyReasons = [0, 1, 2].flatMap((day) => {
    saveNightlyRun(sandbox, day, { integrate: createSkippedOutcome(code) });
    return listReasons(sandbox);
  });
  expect(dailyReasons).toEqual([`yellow ${code}`, `yellow ${code}`, `red ${code}`]);
});

test.each([
  ['off', 3, 'yellow pending_backlog'],
  ['off', 9, 'yellow pending_backlog'],
  ['active', 7, 'red no_terminal_outcomes'],
])('in %s mode, a proposal %i days old is %s', (enabled, day, expectedReason) => {
  const sandbox = createIntegrationSandbox({ enabled });
  sandbox.saveDrafts({});
  saveNightlyRun(sandbox, day);
  expect(listReasons(sandbox)).toEqual([expectedReason]);
});

test('a nearly spent budget and a corrupt run record are yellow', () => {
  const sandbox = createIntegrationSandbox();
  for (const day of [0, 1, 2]) {
    saveNightlyRun(sandbox, day);
    reserveSpend(sandbox.context(), 8);
  }
  writeFile(join(getRunsDirectory(sandbox.home), 'x.json'), '{');
  expect(listReasons(sandbox)).toEqual(['yellow spend_near_budget', 'yellow corrupt_file']);
});

test('integrated learnings that are never delivered are reported as hooks_missing', async () => {
  const sandbox = createIntegrationSandbox();
  await sandbox.integrateDrafts({});
  saveNightlyRun(sandbox, 8);
  expect(listReasons(sandbox)).toEqual(['yellow hooks_missing']);
});
