import { expect, test } from 'vitest';
import { appendJsonl } from '../../lib/base/jsonl.ts';
import { addActivity, addSessions } from '../../lib/evidence/activity.ts';
import { GUARD_REFUSAL_EXCERPT } from '../../lib/evidence/guard-refusal.ts';
import { buildScorecard } from '../../lib/health/scorecard.ts';
import { editLearning } from '../../lib/operations/manual-edits.ts';
import { explainLearning, formatExplanation } from '../../lib/operations/why.ts';
import { composeDigest } from '../../lib/reports/digest-file.ts';
import { renderScorecard } from '../../lib/reports/scorecard.ts';
import { createIntegrationSandbox } from '../support/integration.ts';
import { getTimeAfterDays } from '../support/sandbox.ts';

const PUSH = { kind: 'command_prefix', value: 'git push' };
const CHECK = { kind: 'require_before', call: PUSH, required: { kind: 'command_prefix', value: 'make validate' } };
const EDIT = { tool: 'Edit', input: '/a.ts' };
const VIOLATION = [EDIT, { input: 'git push' }];
const COMPLIANCE = [EDIT, { input: 'make validate && git push' }];
const REFUSAL = [{ input: 'git push', outcome: 'refused', error: GUARD_REFUSAL_EXCERPT }];

function createMeasuredSandbox(fields = { check: CHECK }) {
  const sandbox = createIntegrationSandbox();
  const [{ id }] = sandbox.seedLearnings({ content: 'Validate before pushing.', source: 'user-stated', ...fields });
  const getScorecard = () => buildScorecard(sandbox.context(), sandbox.env.DREAM_NOW.slice(0, 10));
  return Object.assign(sandbox, {
    id,
    getScorecard,
    explain: () => formatExplanation(explainLearning(sandbox.context(), id), sandbox.getStore()).join('\n'),
    /** Stores `count` sessions of `calls` on `day`. After day 0 they receive the learning. */
    addSessions(day, count, calls, agent = 'claude') {
      const sessions = Array.from({ length: count }, (_, index) => {
        const at = getTimeAfterDays(day + index / 1440);
        return { id: `${agent}${day}-${index}`, agent, project: 'shop', started_at: at, last_at: at };
      });
      const rows = sessions.flatMap(({ id: session, started_at: at }) =>
        calls.map((call, index) => {
          const defaults = { kind: 'call', project: 'shop', tool: 'Bash', outcome: 'ok', error: null };
          return { ...defaults, record: `${session}-${index}`, session, at, ...call };
        }),
      );
      addSessions(sandbox.home, sessions, sandbox.context().now());
      addActivity(sandbox.home, rows, sandbox.context().now());
      if (day < 0 || agent !== 'claude') return;
      const delivery = { project: 'shop', event: 'SessionStart', learnings: [id] };
      appendJsonl(
        `${sandbox.home.injectionLog}/${getTimeAfterDays(day).slice(0, 10)}.jsonl`,
        sessions.map((session) => ({ ...delivery, at: session.started_at, session: session.id })),
      );
    },
    async measureOn(day) {
      sandbox.setClock(day);
      expect((await sandbox.runStep('recurrence')).problems).toEqual([]);
      return getScorecard().recurrence.learnings[0];
    },
  });
}

test('each push is a trial; a rewording restarts the count, and keeps a baseline that it had beaten', async () => {
  const sandbox = createMeasuredSandbox();
  sandbox.addSessions(-5, 30, [...VIOLATION, ...COMPLIANCE]);
  sandbox.addSessions(1, 10, [...COMPLIANCE, ...COMPLIANCE]);
  const before = { trials: 56, violations: 28 };
  const expected = { verdict: 'working', unit: 'call', before, after: { sessions: 10, trials: 20, violations: 0 } };
  expect(await sandbox.measureOn(2)).toMatchObject(expected);
  expect(await composeDigest(sandbox.context(), getTimeAfterDays(2).slice(0, 10))).toMatch(
    /\*\*confirmed\*\*.*\n.*because: .*0 of 20 calls; before: 28 of 56 calls/,
  );
  await sandbox.measureOn(30);
  expect(await sandbox.measureOn(31)).toMatchObject(expected);
  expect(sandbox.explain()).toContain('0 of 20 calls; before: 28 of 56 calls');

  editLearning(sandbox.context(), sandbox.id, { content: 'Run make validate first.' });
  expect(sandbox.explain()).toContain('not measured yet');
  sandbox.addSessions(32, 1, COMPLIANCE);
  expect(await sandbox.measureOn(33)).toMatchObject({ verdict: 'not enough data', before, after: { trials: 1 } });
});

test('enforcement starts a new comparison, in which compliance after a refusal is no mistake and an override is one', async () => {
  const sandbox = createMeasuredSandbox();
  sandbox.addSessions(1, 4, VIOLATION);
  expect(await sandbox.measureOn(2)).toMatchObject({ after: { trials: 4, violations: 4 } });
  await sandbox.runStep('integrate');
  const changeId = sandbox.getStore().transactions.at(-1).id;
  expect(await composeDigest(sandbox.context(), getTimeAfterDays(2).slice(0, 10))).toMatch(
    new RegExp(`\\*\\*enforced\\*\\*[^]*violated in 4[^]*dream revert ${changeId}`),
  );

  sandbox.addSessions(2.5, 1, [...REFUSAL, ...COMPLIANCE, ...REFUSAL, ...VIOLATION]);
  sandbox.addSessions(2.5, 3, VIOLATION, 'codex');
  const entry = { at: getTimeAfterDays(2.5), session: 'claude2.5-0', project: 'shop', learning: sandbox.id };
  const log = ['refusal', 'refusal', 'override'].map((action) => ({ ...entry, action }));
  appendJsonl(`${sandbox.home.checkLog}/${entry.at.slice(0, 10)}.jsonl`, log);
  expect(await sandbox.measureOn(3)).toMatchObject({
    since: getTimeAfterDays(2),
    before: { trials: 2, violations: 2 },
    after: { trials: 2, violations: 1 },
  });
  expect(sandbox.explain()).toContain('enforced; 2 refusals, 1 override');
  expect(renderScorecard(sandbox.getScorecard())).toContain('| enforced | 2 | 0 | 1 |');
  expect(await composeDigest(sandbox.context(), getTimeAfterDays(3).slice(0, 10))).toContain('2 refusals, 1 override');
});

test('turning on a guard starts a new comparison', async () => {
  const sandbox = createMeasuredSandbox({ trigger: PUSH, mistake: PUSH });
  sandbox.addSessions(1, 4, VIOLATION);
  await sandbox.measureOn(2);
  editLearning(sandbox.context(), sandbox.id, { guard: true });
  sandbox.addSessions(3, 1, [EDIT]);
  expect(await sandbox.measureOn(4)).toMatchObject({ since: getTimeAfterDays(2), after: { trials: 1, violations: 0 } });
});

test.each([
  ['no matcher', {}],
  ['only a trigger', { trigger: PUSH }],
  ['a pitfall whose trigger never failed', { type: 'pitfall', trigger: { kind: 'phrase_set', value: ['release'] } }],
])('a rule with %s cannot be measured, and has no counts', async (_, fields) => {
  const sandbox = createMeasuredSandbox(fields);
  sandbox.addSessions(-5, 10, [{ input: 'git push', outcome: 'failed', error: 'rejected' }]);
  sandbox.addSessions(1, 24, VIOLATION);
  expect(await sandbox.measureOn(2)).toBeUndefined();
  expect(sandbox.getScorecard().recurrence.unmeasurable).toMatchObject([{ id: sandbox.id }]);
  for (const text of [sandbox.explain(), renderScorecard(sandbox.getScorecard())]) {
    expect(text).toContain('cannot be measured');
    expect(text).not.toContain('of 24');
  }
});

test.each([
  [2, 'no clear change yet'],
  [24, 'times as many repeats'],
])('%i of 24 mistakes, against 4 of 58 before, is "%s" and no reduction', async (mistakeCount, expectedText) => {
  const sandbox = createMeasuredSandbox({ mistake: PUSH });
  sandbox.addSessions(-6, 54, [EDIT]);
  sandbox.addSessions(-5, 6, VIOLATION);
  sandbox.addSessions(1, mistakeCount, VIOLATION);
  sandbox.addSessions(2, 24 - mistakeCount, [EDIT]);
  await sandbox.measureOn(3);
  expect(sandbox.getScorecard().recurrence.headlines[1].reduction).toBeNull();
  expect(renderScorecard(sandbox.getScorecard())).toContain(expectedText);
});
