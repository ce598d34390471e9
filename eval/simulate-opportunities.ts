// Usage: npx tsx eval/simulate-opportunities.ts
import { simulateOpportunities } from './opportunity-simulation.ts';

const RUN_COUNT = 1000;
const SEED = 2027;
const SESSION_MODELS = [
  { meanSessionLength: 1, correlation: 0 },
  ...[2, 4].flatMap((meanSessionLength) =>
    [0, 0.1, 0.3, 0.5, 0.8].map((correlation) => ({ meanSessionLength, correlation })),
  ),
];

console.table(
  SESSION_MODELS.map((model) => {
    const formatWorkingRate = (exposedRate: number, opportunityCount: number): string => {
      const scenario = { ...model, baselineRate: 0.5, exposedRate, opportunityCount };
      return `${(100 * simulateOpportunities(scenario, RUN_COUNT, SEED)).toFixed(1)}%`;
    };
    return {
      ...model,
      '50% to 5%, within 20': formatWorkingRate(0.05, 20),
      '50% to 5%, within 40': formatWorkingRate(0.05, 40),
      'no effect, within 100': formatWorkingRate(0.5, 100),
    };
  }),
);
