// Usage: npx tsx eval/simulate-recurrence.ts
import { simulateRecurrence } from './recurrence-simulation.ts';

const RUN_COUNT = 4000;
const SEED = 2027;
const RATES = [
  [0.05, 0.05],
  [0.1, 0.1],
  [0.2, 0.2],
  [0.3, 0.3],
  [0.5, 0.5],
  [0.1, 0.05],
  [0.2, 0.1],
  [0.3, 0.15],
  [0.5, 0.25],
  [0.3, 0.03],
] as const;

const formatPercent = (fraction: number): string => `${(100 * fraction).toFixed(1)}%`;
console.table(
  RATES.map(([baselineRate, exposedRate]) => {
    const unbiased = simulateRecurrence({ baselineRate, exposedRate }, RUN_COUNT, SEED);
    const biased = simulateRecurrence({ baselineRate, exposedRate, hasSelectionBias: true }, RUN_COUNT, SEED);
    return {
      rate: `${formatPercent(baselineRate)} to ${formatPercent(exposedRate)}`,
      working: formatPercent(unbiased.workingRate),
      'not working': formatPercent(unbiased.notWorkingRate),
      'working, picked': formatPercent(biased.workingRate),
      'not working, picked': formatPercent(biased.notWorkingRate),
    };
  }),
);
