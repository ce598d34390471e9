import { expect, test } from 'vitest';
import { simulateOpportunities } from '../../eval/opportunity-simulation.ts';
import { simulateRecurrence } from '../../eval/recurrence-simulation.ts';
import { countSessionTrials } from '../../lib/domain/recurrence.ts';
import { computeVerdict } from '../../lib/recurrence/verdict.ts';

const runSimulation = (scenario) => simulateRecurrence(scenario, 400, 7);

test.each([false, true])(
  'an ineffective learning rarely gets the verdict working (selected for a recent mistake: %s)',
  (hasSelectionBias) => {
    expect(runSimulation({ baselineRate: 0.3, exposedRate: 0.3, hasSelectionBias }).workingRate).toBeLessThanOrEqual(
      0.05,
    );
  },
);

test('a learning that halves a 20% rate rarely gets the verdict not working', () => {
  expect(runSimulation({ baselineRate: 0.2, exposedRate: 0.1 }).notWorkingRate).toBeLessThanOrEqual(0.05);
});

test('both a large effect and the absence of an effect are detected', () => {
  expect(runSimulation({ baselineRate: 0.3, exposedRate: 0.03 }).workingRate).toBeGreaterThanOrEqual(0.9);
  expect(runSimulation({ baselineRate: 0.3, exposedRate: 0.3 }).notWorkingRate).toBeGreaterThanOrEqual(0.75);
});

test('origin sessions alone produce no verdict', () => {
  expect(computeVerdict({ baseline: { sessions: 2, hits: 2 }, origin: 2, exposed: { sessions: 500, hits: 0 } })).toBe(
    'not enough data',
  );
});

test.each([0, 0.1, 0.3])(
  'a check that cuts violations from half to a twentieth is working within 20 opportunities (correlation %d)',
  (correlation) => {
    const scenario = { baselineRate: 0.5, exposedRate: 0.05, correlation, meanSessionLength: 2, opportunityCount: 20 };
    expect(simulateOpportunities(scenario, 500, 7)).toBeGreaterThanOrEqual(0.9);
  },
);

test.each([0, 0.3, 0.8])('a useless check is rarely working at any of 40 looks (correlation %d)', (correlation) => {
  const scenario = { baselineRate: 0.5, exposedRate: 0.5, correlation, meanSessionLength: 2, opportunityCount: 40 };
  expect(simulateOpportunities(scenario, 300, 7)).toBeLessThanOrEqual(0.05);
});

test('if each baseline session had one outcome, one long compliant session is not enough, but ten short ones are', () => {
  const createSessions = (count, trials, violations) => Array.from({ length: count }, () => ({ trials, violations }));
  const baseline = countSessionTrials([...createSessions(6, 5, 5), ...createSessions(6, 5, 0)]);
  const getVerdict = (sessions) => computeVerdict({ baseline, origin: 0, exposed: countSessionTrials(sessions) });
  expect(getVerdict(createSessions(1, 500, 0))).toBe('not enough data');
  expect(getVerdict(createSessions(10, 2, 0))).toBe('working');
});
