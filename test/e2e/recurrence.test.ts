import { expect, test } from 'vitest';
import { dequeueEvidence, readQueue } from '../../lib/evidence/queue.ts';
import { appendJsonl } from '../../lib/base/jsonl.ts';
import { readMeasurements } from '../../lib/recurrence/measurements.ts';
import { createContent, createQuote } from '../support/builders.ts';
import { createHookSandbox } from '../support/hooks.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';
import { createClaudeSession } from '../support/transcripts.ts';

const MISTAKE = { kind: 'command_prefix', value: 'npm install' };

/**
 * Writes `sessionCount` sessions one minute apart, starting at `day`. The first `mistakeCount` contain `MISTAKE`.
 * Logs a delivery of `deliveredLearnings` to each session at `event`.
 */
function writeSessions(
  sandbox,
  day,
  sessionCount,
  { mistakeCount = 0, deliveredLearnings = [], event = 'SessionStart' } = {},
) {
  for (let index = 0; index < sessionCount; index++) {
    const at = getTimeAfterDays(day + index / 1440);
    const session = createClaudeSession({ id: `s${day}-${index}`, at }).user(`Task ${day}-${index}, please.`);
    session.bash(index < mistakeCount ? 'npm install left-pad' : 'pnpm add left-pad').save(sandbox);
    const delivery = {
      at,
      session: session.id,
      project: 'shop',
      event,
      learnings: deliveredLearnings.map(({ id }) => id),
    };
    if (deliveredLearnings.length > 0) appendJsonl(`${sandbox.home.injectionLog}/${at.slice(0, 10)}.jsonl`, [delivery]);
  }
}

async function measureRecurrence(sandbox, day) {
  sandbox.setClock(day);
  await sandbox.runStep('mine');
  return (await sandbox.runStep('recurrence')).counts;
}

test('without an API key, a repeated failure becomes a learning, is delivered, and gets the verdict "working"', async () => {
  const sandbox = createHookSandbox([], { optimistic_integration: { enabled: 'active' } });
  const createSession = (day, index) =>
    createClaudeSession({
      id: `s${day}-${index}`,
      cwd: sandbox.cwd,
      at: getTimeAfterDays(day - 0.5 + index / 1440),
    }).user(`Check change ${day}-${index}.`);
  for (let index = 0; index < 16; index++) {
    const session = createSession(0, index);
    if (index % 2) session.fail('pytest tests', 'bash: pytest: command not found', 127);
    session.bash('uv run pytest tests', '3 passed').save(sandbox);
  }
  expect((await sandbox.night()).exitCode).toBe(0);
  const [{ id, state }] = await sandbox.json('list', '--all');
  expect(state).toBe('dwelling');
  expect((await sandbox.startSession({ session_id: 'early' })).context).not.toContain(id);

  const verdicts = [];
  for (const [day, sessionCount] of [
    [2, 2],
    [3, 22],
  ]) {
    sandbox.setClock(day - 0.5);
    for (let index = 0; index < sessionCount; index++) {
      const session = createSession(day, index);
      expect((await sandbox.startSession({ session_id: session.id })).context).toContain('uv run pytest');
      session.bash('uv run pytest tests', '3 passed').save(sandbox);
    }
    sandbox.setClock(day);
    await sandbox.night();
    verdicts.push((await sandbox.json('scorecard')).recurrence.learnings[0].verdict);
  }
  expect(verdicts).toEqual(['not enough data', 'working']);
  expect((await sandbox.json('history', id)).at(-1)).toMatchObject({ op: 'verify', producer: 'recurrence' });
  expect((await sandbox.dream('scorecard')).stdout).toMatch(
    /\*\*100% reduction\*\*[^]*░[^]*6 of 14 \w+ \(\d+% to \d+%\) \| 0 of 24 /,
  );
});

test('an ignored learning is not retired, and gets advice', async () => {
  const sandbox = createIntegrationSandbox();
  writeSessions(sandbox, -10, 60, { mistakeCount: 30 });
  const fields = { mistake: MISTAKE, trigger: MISTAKE };
  const deliveredLearnings = sandbox.seedLearnings(
    { content: 'Dreamed.', ...fields },
    { content: 'Stated.', source: 'user-stated', ...fields },
  );
  writeSessions(sandbox, 10, 60, { mistakeCount: 33, deliveredLearnings });
  expect(await measureRecurrence(sandbox, 11)).toMatchObject({ not_working: 2 });
  sandbox.setClock(12);
  expect(sandbox.listLiveContents()).toEqual(['Dreamed.', 'Stated.']);
  expect((await sandbox.dream('scorecard')).stdout).toContain(`dream edit ${deliveredLearnings[1].id} --guard on`);
});

test('hints after a failure are not exposure, and counts persist after retention without duplication', async () => {
  const sandbox = createIntegrationSandbox();
  writeSessions(sandbox, -10, 10, { mistakeCount: 3 });
  const deliveredLearnings = sandbox.seedLearnings({ content: 'Dreamed.', mistake: MISTAKE });
  writeSessions(sandbox, 1, 5, { mistakeCount: 5, deliveredLearnings, event: 'PostToolUseFailure' });
  writeSessions(sandbox, 2, 4, { mistakeCount: 1, deliveredLearnings });
  for (const day of [3, 3, 30]) await measureRecurrence(sandbox, day);
  sandbox.setClock(200);
  await sandbox.runStep('retention');
  writeSessions(sandbox, 200, 2, { deliveredLearnings });
  await measureRecurrence(sandbox, 201);
  expect(readMeasurements(sandbox.home)).toMatchObject([
    { baseline: { sessions: 15, hits: 8 }, exposed: { sessions: 6, hits: 1 } },
  ]);
  expect((await sandbox.json('scorecard')).recurrence.learnings[0].dormant).toBe(true);
});

test('for a stated rule, a restatement by the user counts as a recurrence once the turns are analyzed', async () => {
  const sandbox = createIntegrationSandbox();
  const saveRuleStatement = (id, day) => {
    const session = createClaudeSession({ id, at: getTimeAfterDays(day) }).user(`Keep descriptions short (${id}).`);
    session.say('OK.').save(sandbox);
    return createQuote(id, { record: session.rows[0].uuid, at: getTimeAfterDays(day) });
  };
  const evidence = [saveRuleStatement('first', -1), saveRuleStatement('s2-0', 2)];
  const deliveredLearnings = sandbox.seedLearnings({
    content: 'Keep descriptions short.',
    source: 'user-stated',
    evidence,
  });
  writeSessions(sandbox, 2, 3, { deliveredLearnings });
  saveRuleStatement('s2-0', 2);
  await measureRecurrence(sandbox, 3);
  expect(readMeasurements(sandbox.home)).toMatchObject([{ exposed: { sessions: 0 } }]);

  dequeueEvidence(sandbox.home, readQueue(sandbox.home));
  await measureRecurrence(sandbox, 3);
  expect(readMeasurements(sandbox.home)).toMatchObject([
    { baseline: { sessions: 1, hits: 1 }, origin: 1, exposed: { sessions: 3, hits: 1 } },
  ]);
});

test.each([
  [3, []],
  [9, ['recurrence_spike']],
])('%i of 10 sessions with the mistake after a batch raise %j, once', async (mistakeCount, expectedAnomalies) => {
  const sandbox = createIntegrationSandbox({ dwell_hours: 0 });
  writeSessions(sandbox, -10, 30, { mistakeCount: 3 });
  await sandbox.integrateDrafts({ lesson: createContent('Install with npm.', { mistake: MISTAKE }) });
  writeSessions(sandbox, 1, 10, { mistakeCount, deliveredLearnings: sandbox.getStore().listHeads() });
  for (const day of [2, 3]) await measureRecurrence(sandbox, day);
  expect(sandbox.listAnomalyReasons()).toEqual(expectedAnomalies);
  expect(sandbox.listLiveContents().length).toEqual(1 - expectedAnomalies.length);
});
