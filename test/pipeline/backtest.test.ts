import { expect, it } from 'vitest';
import { runBacktest } from '../../lib/pipeline/backtest.ts';
import { configSchema } from '../../lib/domain/config.ts';
import { config, createSession } from '../analyze/local/calls.ts';

const FAILED_CALL = ['tree src', 'zsh: command not found: tree'];
const createDailySessions = (days) => days.flatMap((steps, day) => createSession(day, steps));
const listWarnings = (activity, settings = config) =>
  runBacktest(activity, settings, () => {}).warnings.map(({ tool_use_id, outcome }) => `${tool_use_id} ${outcome}`);

it('warns only after the run that learned the mistake and the activation delay', () => {
  const activity = createDailySessions([[FAILED_CALL], [FAILED_CALL], [FAILED_CALL], [FAILED_CALL]]);
  expect(listWarnings(activity)).toEqual(['shop-3-0 failed']);
  const noDelayConfig = configSchema.parse({ optimistic_integration: { dwell_hours: 0 } });
  expect(listWarnings(activity, noDelayConfig)).toEqual(['shop-2-0 failed', 'shop-3-0 failed']);
});

it('uses no future activity, so it reports false positives until the trigger is withdrawn', () => {
  const activity = createDailySessions([
    [FAILED_CALL],
    [FAILED_CALL],
    [],
    ['tree a', 'tree b'],
    ['tree c'],
    ['tree d'],
    ['tree e'],
  ]);
  expect(listWarnings(activity)).toEqual(['shop-3-0 worked', 'shop-3-1 worked', 'shop-4-0 worked']);
  expect(listWarnings(activity.slice(0, 4))).toEqual(listWarnings(activity).slice(0, 2));
});

it('distinguishes hidden failures from refused calls, and ignores other projects', () => {
  const laterCalls = [
    { input: 'tree src | head', error: FAILED_CALL[1] },
    { input: 'tree /', outcome: 'refused', error: 'No.' },
  ];
  const activity = [
    ...createDailySessions([[FAILED_CALL], [FAILED_CALL], [], laterCalls]),
    ...createSession(3, ['tree src'], 'blog'),
  ];
  expect(listWarnings(activity)).toEqual(['shop-3-0 hidden_failure', 'shop-3-1 never_ran']);
});

it('counts a hint after a failure that no trigger could predict', () => {
  const day = [['git push', 'fatal: The current branch x has no upstream branch.'], 'git push', 'git push'];
  const { warnings, hints } = runBacktest(createDailySessions([day, day, [], day]), config, () => {});
  expect(warnings).toEqual([]);
  expect(hints.map(({ tool_use_id }) => tool_use_id)).toEqual(['shop-3-0']);
});
