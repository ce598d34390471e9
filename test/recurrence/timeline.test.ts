import { expect, onTestFinished, test, vi } from 'vitest';
import { buildRecurrenceTimeline } from '../../lib/recurrence/timeline.ts';
import { addActivity, addSessions } from '../../lib/evidence/activity.ts';
import { seedLearnings } from '../support/builders.ts';
import { getTimeAfterDays, MONDAY, createSandbox } from '../support/sandbox.ts';

const NPM_MATCHER = { kind: 'command_prefix', value: 'npm install' };

function recordSession(sandbox, days, input, project = 'shop') {
  const [at, id, now] = [getTimeAfterDays(days), `${project}${days}`, new Date(MONDAY)];
  const call = { kind: 'call', record: id, session: id, at, project, tool: 'Bash', input, outcome: 'ok', error: null };
  addSessions(sandbox.home, [{ id, agent: 'claude', project, started_at: at, last_at: at }], now);
  addActivity(sandbox.home, [call], now);
}

test("a timeline counts the project's sessions by local calendar day, and includes days without sessions", () => {
  // The learning is created at 12:30 local time.
  vi.stubEnv('TZ', 'Asia/Tokyo');
  onTestFinished(() => vi.unstubAllEnvs());
  const sandbox = createSandbox();
  const [learning, unmeasurable] = seedLearnings(sandbox.context(), [
    { content: 'Use pnpm.', mistake: NPM_MATCHER },
    'Be brief.',
  ]);
  recordSession(sandbox, -2.5, 'npm install');
  recordSession(sandbox, -0.2, 'ls');
  recordSession(sandbox, -0.01, 'npm install left-pad');
  recordSession(sandbox, 0.01, 'pnpm install');
  recordSession(sandbox, 0.02, 'npm install', 'blog');
  recordSession(sandbox, 0.5, 'ls');

  const timeline = buildRecurrenceTimeline(sandbox.home, learning, new Date(MONDAY));
  expect(timeline.periods).toMatchObject([
    { from: '2027-01-01T15:00:00.000Z', day: '2027-01-02', after: false, sessions: 1, hits: 1 },
    { day: '2027-01-03', after: false, sessions: 0, hits: 0 },
    { day: '2027-01-04', after: false, sessions: 3, hits: 1 },
    { day: '2027-01-05', after: true, sessions: 1, hits: 0 },
  ]);
  expect(timeline.learned_position).toBeCloseTo(2 + 12.5 / 24);
  expect(buildRecurrenceTimeline(sandbox.home, unmeasurable, new Date(MONDAY))).toMatchObject({
    measurable: false,
    periods: [],
  });

  recordSession(sandbox, -900, 'npm install');
  const weeklyTimeline = buildRecurrenceTimeline(sandbox.home, learning, new Date(MONDAY));
  expect(weeklyTimeline.period_days).toBe(7);
  expect(weeklyTimeline.periods).toHaveLength(52);
  expect(weeklyTimeline.periods.at(-1)).toMatchObject({ day: '2027-01-04', sessions: 4, hits: 1 });
});
